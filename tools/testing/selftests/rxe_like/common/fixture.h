/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A harness fixture of two endpoints, self->a and self->b:
 *
 *	CONNECTED_FIXTURE(rc);
 *	VARIANT(rc, ipv4);
 *	VARIANT(rc, mthca_ipv6, .mthca = true, .ipv6 = true);
 *
 *	TEST_F(rc, write)
 *	{
 *		perform(A, IBV_WR_RDMA_WRITE, .len = 64);
 *	}
 */
#ifndef COMMON_FIXTURE_H
#define COMMON_FIXTURE_H

#include "kselftest_harness.h"
#include "work.h"

#define A (&self->a)
#define B (&self->b)

#define ENDPOINT_FIXTURE(name, connected)		\
	FIXTURE(name) {					\
		struct endpoint a, b;			\
	};						\
	FIXTURE_VARIANT(name) {				\
		struct ep_opts opts;			\
	};						\
	FIXTURE_SETUP(name)				\
	{						\
		ep_open_pair(A, B, variant ? &variant->opts : NULL); \
		if (connected)				\
			ep_connect(A, B);		\
	}						\
	FIXTURE_TEARDOWN(name)				\
	{						\
		ep_close(A);				\
		ep_close(B);				\
	}						\
	FIXTURE_DATA(name)

/* The QPs are in RTS. */
#define CONNECTED_FIXTURE(name)	ENDPOINT_FIXTURE(name, true)
/* The QPs are in RESET: a test changes A->attr and B->attr, then calls ep_connect(A, B). */
#define OPEN_FIXTURE(name)	ENDPOINT_FIXTURE(name, false)

/* The arguments after the name initialise a struct ep_opts. */
#define VARIANT(fixture, name, ...) FIXTURE_VARIANT_ADD(fixture, name) { .opts = { __VA_ARGS__ } }

/* Both ring formats; between them, both address families too. */
#define RING_VARIANTS(fixture, ...)			\
	VARIANT(fixture, stock, __VA_ARGS__);		\
	VARIANT(fixture, mthca, .mthca = true, .ipv6 = true, __VA_ARGS__)

/* Those, and the path within one device. */
#define PATH_VARIANTS(fixture, ...)			\
	RING_VARIANTS(fixture, __VA_ARGS__);		\
	VARIANT(fixture, loopback, .one_device = true, __VA_ARGS__)

#endif /* COMMON_FIXTURE_H */
