/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Destroying an object waits until its events are acknowledged, and so may hang. */
#ifndef CHECKER_ACKS_H
#define CHECKER_ACKS_H

#include "object.h"

struct events {
	const char *what;		/* the object */
	uint32_t got, acknowledged;
	const struct site *site;	/* where it is destroyed */
	struct call origin;
};

void acks_wrap(struct provider_ops *ops);
/* Under the checker's lock. Returns a suspicion to withdraw after the call, or NULL. */
struct place *acks_check(const struct events *events);

#endif
