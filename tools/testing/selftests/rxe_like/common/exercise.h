/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Every control-path verb, in exercises that survive the failure of any call. */
#ifndef COMMON_EXERCISE_H
#define COMMON_EXERCISE_H

#include "endpoint.h"

struct exercise {
	const char *name;
	/* Returns whether every call succeeded. Either way it leaves no object behind. */
	bool (*run)(struct endpoint *ep);
};

extern const struct exercise exercises[];
extern size_t exercise_count;
/* The dma-buf that they register. */
extern int exercise_dmabuf;

/* If set, it may change the arguments of each call, which are otherwise valid. */
extern void (*exercise_tweak)(void *arguments, size_t size);

/* Returns the total of the objects that `rdma resource` counts on DEV_A. */
unsigned long count_resources(void);

#endif /* COMMON_EXERCISE_H */
