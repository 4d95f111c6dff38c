/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The program's call stacks. Equal stacks are one object, which is never freed. */
#ifndef STACK_H
#define STACK_H

#include <stddef.h>
#include <stdint.h>

#define STACK_MAX_FRAMES 24

enum stack_user {
	STACK_FOR_CHECKER,
	STACK_FOR_FAULTS,
	STACK_USERS
};

struct call_stack {
	struct call_stack *next;	/* in its hash chain */
	void *user[STACK_USERS];	/* NULL at first */
	size_t depth;
	uintptr_t frames[STACK_MAX_FRAMES];	/* return addresses, innermost first */
};

struct call_stack *stack_here(void);
struct call_stack *stack_of_address(uintptr_t return_address);
void stack_each_frame(const struct call_stack *stack,
		      void (*visit)(const char *path, uintptr_t offset, void *data), void *data);

#endif /* STACK_H */
