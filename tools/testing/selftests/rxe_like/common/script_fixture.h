/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The harness fixture "wire": an RC QP in RTS, connected to the scripted peer. */
#ifndef COMMON_SCRIPT_FIXTURE_H
#define COMMON_SCRIPT_FIXTURE_H

#include "fixture.h"
#include "script.h"

FIXTURE(wire) {};

FIXTURE_VARIANT(wire) {
	bool ipv6;
	uint32_t first_psn;
};

/* Within a few packets, one PSN gains its top bit and the other wraps. */
FIXTURE_VARIANT_ADD(wire, ipv4) { false, 0x7ffffe };
FIXTURE_VARIANT_ADD(wire, ipv6_wrap) { true, 0xfffffe };

FIXTURE_SETUP(wire)
{
	script_open(&(struct ep_opts){ .ipv6 = variant->ipv6 }, variant->first_psn);
	script_connect();
}

FIXTURE_TEARDOWN(wire)
{
	script_close();
}

#endif /* COMMON_SCRIPT_FIXTURE_H */
