// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Watchpoints are perf events. Each lives on in its mapping, so no descriptor stays open. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime.h"
#include "stack.h"
#include "watchpoint.h"

#define MAPPING_SIZE (2 * getpagesize())

struct sample {
	struct perf_event_header header;
	uint64_t address;
};

static struct perf_event_mmap_page *watch_word(uintptr_t word)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT, .size = sizeof(attr), .sample_period = 1,
		.sample_type = PERF_SAMPLE_IP, .exclude_kernel = 1, .exclude_hv = 1,
		.bp_type = HW_BREAKPOINT_RW, .bp_addr = word, .bp_len = sizeof(long),
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	void *mapping;

	if (fd < 0)
		return NULL;
	mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	syscall(SYS_close, fd);
	return mapping == MAP_FAILED ? NULL : mapping;
}

void watchpoint_begin(struct watchpoint *watchpoint, uintptr_t start, uintptr_t end)
{
	uintptr_t word = start & -sizeof(long);

	watchpoint->pid = runtime.pid;
	for (int i = 0; i < WATCHED_WORDS && word + (i + 1) * sizeof(long) <= end; i++) {
		watchpoint->events[i] = watch_word(word + i * sizeof(long));
		if (!watchpoint->events[i])
			return;
	}
}

struct call_stack *watchpoint_end(struct watchpoint *watchpoint)
{
	struct call_stack *stack = NULL;

	/* A child of fork() does not inherit the mappings. */
	if (watchpoint->pid != runtime.pid)
		*watchpoint = (struct watchpoint){};
	for (int i = 0; i < WATCHED_WORDS && watchpoint->events[i]; i++) {
		struct perf_event_mmap_page *event = watchpoint->events[i];
		const struct sample *first = (void *)((char *)event + getpagesize());

		/* The trap comes after the instruction, so its address is like a return address. */
		if (!stack && load_acquire(&event->data_head) &&
		    first->header.type == PERF_RECORD_SAMPLE)
			stack = stack_of_address(first->address);
		munmap(event, MAPPING_SIZE);
	}
	*watchpoint = (struct watchpoint){};
	return stack;
}
