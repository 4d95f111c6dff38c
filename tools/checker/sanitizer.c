// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Tells AddressSanitizer and Valgrind which memory is not the program's to use. */
#include <dlfcn.h>

#include "sanitizer.h"

#ifdef HAVE_VALGRIND
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND		0
#define VALGRIND_CREATE_BLOCK(...)	0
#define VALGRIND_DISCARD(...)
#define VALGRIND_MAKE_MEM_DEFINED(...)
#define VALGRIND_MAKE_MEM_NOACCESS(...)
#define VALGRIND_MAKE_MEM_UNDEFINED(...)
#define VALGRIND_DISABLE_ERROR_REPORTING ((void)0)
#define VALGRIND_ENABLE_ERROR_REPORTING	((void)0)
#endif

static struct {
	void (*poison)(const void *start, size_t size);
	void (*unpoison)(const void *start, size_t size);
	void *(*report_address)(void);
	void (*on_report)(const void *address);
} asan;

static bool on_valgrind;

static void on_asan_report(const char *text)
{
	asan.on_report(asan.report_address());
}

void sanitizer_init(void (*on_report)(const void *address))
{
	void (*set_callback)(void (*callback)(const char *text)) =
		dlsym(RTLD_DEFAULT, "__asan_set_error_report_callback");

	on_valgrind = RUNNING_ON_VALGRIND;
	if (!set_callback)
		return;
	asan.poison = dlsym(RTLD_DEFAULT, "__asan_poison_memory_region");
	asan.unpoison = dlsym(RTLD_DEFAULT, "__asan_unpoison_memory_region");
	asan.report_address = dlsym(RTLD_DEFAULT, "__asan_get_report_address");
	asan.on_report = on_report;
	set_callback(on_asan_report);
}

bool sanitizer_is_present(void)
{
	return asan.poison || on_valgrind;
}

unsigned int sanitizer_poison(const void *start, size_t size)
{
	if (asan.poison)
		asan.poison(start, size);
	VALGRIND_MAKE_MEM_NOACCESS(start, size);
	return VALGRIND_CREATE_BLOCK(start, size, "buffer of an unfinished RDMA request");
}

void sanitizer_unpoison(const void *start, size_t size, unsigned int handle)
{
	if (asan.unpoison)
		asan.unpoison(start, size);
	VALGRIND_MAKE_MEM_DEFINED(start, size);
	VALGRIND_DISCARD(handle);
}

void sanitizer_undefine(const void *start, size_t size)
{
	VALGRIND_MAKE_MEM_UNDEFINED(start, size);
}

void sanitizer_mute(bool mute)
{
	if (on_valgrind && mute)
		VALGRIND_DISABLE_ERROR_REPORTING;
	else if (on_valgrind)
		VALGRIND_ENABLE_ERROR_REPORTING;
}
