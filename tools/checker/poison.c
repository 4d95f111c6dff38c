// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Telling AddressSanitizer and Valgrind which memory belongs to the device. They
 * then report the very access that uses a result before its completion.
 */
#include <dlfcn.h>

#include "state.h"

#ifdef HAVE_VALGRIND
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND		0
#define VALGRIND_CREATE_BLOCK(...)	0
#define VALGRIND_DISCARD(...)
#define VALGRIND_MAKE_MEM_DEFINED(...)
#define VALGRIND_MAKE_MEM_NOACCESS(...)
#define VALGRIND_DISABLE_ERROR_REPORTING ((void)0)
#define VALGRIND_ENABLE_ERROR_REPORTING	((void)0)
#endif

static struct {
	void (*poison)(const void *start, size_t size);
	void (*unpoison)(const void *start, size_t size);
	void *(*report_address)(void);
} asan;

static bool on_valgrind;

static void on_asan_report(const char *text)
{
	const void *address = asan.report_address();
	struct request *request;
	struct site *site;

	if (is_inside())
		return;
	site = site_here();
	enter();
	for_each_object(struct queue, queue, &checker.queues)
		TAILQ_FOREACH(request, &queue->requests, in_queue)
			if (request->is_poisoned && request_touches(request, address, 1))
				report(CHECK_RESULT_USED_EARLY, request,
				       CALLS({ "posted", request->site }, { "used", site }),
				       "The program used %p before it had polled the completion.",
				       address);
	leave();
}

void poison_init(void)
{
	void (*set_callback)(void (*callback)(const char *text)) =
		dlsym(RTLD_DEFAULT, "__asan_set_error_report_callback");

	on_valgrind = RUNNING_ON_VALGRIND;
	if (!set_callback)
		return;
	asan.poison = dlsym(RTLD_DEFAULT, "__asan_poison_memory_region");
	asan.unpoison = dlsym(RTLD_DEFAULT, "__asan_unpoison_memory_region");
	asan.report_address = dlsym(RTLD_DEFAULT, "__asan_get_report_address");
	set_callback(on_asan_report);
}

/* A region on demand may cover addresses that a sanitizer has no shadow for. */
static bool can_poison(const struct piece *piece)
{
	return piece->region->is_mapped && piece->region->length != SIZE_MAX;
}

void poison(struct request *request)
{
	request->is_poisoned = asan.poison || on_valgrind;
	for_each_piece(piece, request) {
		if (!request->is_poisoned || !can_poison(piece))
			continue;
		if (asan.poison)
			asan.poison(piece->host, piece->length);
		VALGRIND_MAKE_MEM_NOACCESS(piece->host, piece->length);
		piece->description = VALGRIND_CREATE_BLOCK(piece->host, piece->length,
							   "buffer of an unfinished RDMA request");
	}
}

void unpoison(struct request *request)
{
	for_each_piece(piece, request) {
		if (!request->is_poisoned || !can_poison(piece))
			continue;
		if (asan.unpoison)
			asan.unpoison(piece->host, piece->length);
		VALGRIND_MAKE_MEM_DEFINED(piece->host, piece->length);
		VALGRIND_DISCARD(piece->description);
	}
	request->is_poisoned = false;
}

/* Reading a whole stack frame reads words that nothing has written. */
void sanitizer_mute(bool mute)
{
	if (on_valgrind && mute)
		VALGRIND_DISABLE_ERROR_REPORTING;
	else if (on_valgrind)
		VALGRIND_ENABLE_ERROR_REPORTING;
}
