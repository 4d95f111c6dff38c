/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The limits of real NICs. */
#ifndef PROFILE_H
#define PROFILE_H

#include "rxe_like_netlink.h"
#include "util/lookup.h"

enum basis {
	BASIS_NONE,	/* the NIC's limit is unknown or higher: the device keeps its own */
	BASIS_DRIVER,	/* stated in the source of the NIC's Linux driver */
	BASIS_ASSUMED,	/* the driver asks the firmware, or the figure is an approximation */
};

struct figure {
	uint32_t value;
	enum basis basis;
	const char *note;
};

extern const struct names profile_names;

/* Returns an array that is indexed by enum rxe_like_limit. */
const struct figure *profile_figures(unsigned int profile);

#endif
