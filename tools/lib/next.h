/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * libibverbs reaches a provider in two ways. Posting and polling go through
 * public pointers, which context.c replaces. Creating and destroying go through
 * private ones, so this library defines those verbs itself, ahead of libibverbs,
 * and passes each call on through this table.
 */
#ifndef NEXT_H
#define NEXT_H

#include <infiniband/rxe_like.h>

#define NEXT_VERBS(X)							\
	X(open_device) X(close_device)					\
	X(create_cq) X(resize_cq) X(destroy_cq)				\
	X(create_qp) X(modify_qp) X(destroy_qp)

#define NEXT_POINTER(verb) __typeof__(ibv_##verb) *verb;

struct next_verbs {
	NEXT_VERBS(NEXT_POINTER)
};

const struct next_verbs *next(void);
bool ahead_of_libibverbs(void);

#endif /* NEXT_H */
