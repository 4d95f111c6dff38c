// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Call sites. Each is logged when it is first seen, since its libraries may be unloaded later. */
#include <stdio.h>

#include "log.h"
#include "python.h"
#include "sanitizer.h"
#include "site.h"

#define MAX_PYTHON_TEXT 2048

static bool has_python;

void sites_init(void)
{
	has_python = python_init();
}

static __attribute__((noinline)) void log_native_frame(const char *path, uintptr_t offset,
						       void *data)
{
	static char text[PATH_MAX + 32];
	const struct site *site = data;

	check_lock();
	snprintf(text, sizeof(text), "%" PRIxPTR " %s", offset, path);
	log_frame(CHECK_FRAME, site->id, text);
	check_unlock();
}

static struct site *site_create(const struct call_stack *stack)
{
	struct site *site;

	check_lock();
	site = check_alloc(sizeof(*site));
	site->id = __atomic_add_fetch(&runtime.log->stacks, 1, __ATOMIC_RELAXED);
	check_unlock();
	stack_each_frame(stack, log_native_frame, site);
	return site;
}

/* A site is logged before any other thread can name it. Two threads may make it twice. */
struct site *site_of(struct call_stack *stack)
{
	struct site *site = load_acquire(&stack->user[STACK_FOR_CHECKER]);

	if (likely(site))
		return site;
	site = site_create(stack);
	store_release(&stack->user[STACK_FOR_CHECKER], site);
	return site;
}

static __attribute__((noinline)) struct site *python_site(struct call_stack *stack, bool may_call)
{
	struct site *native = site_of(stack), *site;
	char text[MAX_PYTHON_TEXT];
	int error = errno;
	size_t size = python_frames(text, sizeof(text), may_call);
	uint64_t hash = 0;

	errno = error;
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (uint8_t)text[i]) * 0x100000001b3;
	for (site = native; site; site = load_acquire(&site->next_line))
		if (site->line_hash == hash)
			return site;

	site = site_create(stack);
	check_lock();
	for (char *frame = text; frame < text + size; frame += strlen(frame) + 1)
		log_frame(CHECK_PYTHON_FRAME, site->id, frame);
	site->line_hash = hash;
	site->next_line = native->next_line;
	store_release(&native->next_line, site);
	check_unlock();
	return site;
}

static struct site *find_site(bool may_call)
{
	struct call_stack *stack;

	/* The cache of stacks reads whole frames, with words that nothing has written. */
	sanitizer_mute(true);
	stack = stack_here();
	sanitizer_mute(false);
	return has_python ? python_site(stack, may_call) : site_of(stack);
}

struct site *site_here(void)
{
	return find_site(true);
}

struct site *site_interrupting(void)
{
	return find_site(false);
}
