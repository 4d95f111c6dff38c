// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checker's lock, memory and clock. */
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

#include "runtime.h"

#define YIELDS_BEFORE_SLEEP	16
#define MIN_CLASS		5
#define MAX_CLASS		16
#define CHUNK_SIZE		(1U << MAX_CLASS)

/* ThreadSanitizer defines these. */
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

struct runtime runtime;

static pthread_t owner;
static int saved_errno;
static void *free_lists[MAX_CLASS + 1];

/*
 * A mutex would not tell a signal handler whether its own thread holds it. It would also make
 * ThreadSanitizer take the program's threads for synchronised.
 */
void check_lock(void)
{
	pthread_t self = pthread_self();
	int error = errno;

	for (int tries = 0; !__sync_bool_compare_and_swap(&owner, 0, self); tries++) {
		assert(!check_is_locked_here());
		if (tries < YIELDS_BEFORE_SLEEP)
			syscall(SYS_sched_yield);
		else
			sleep_ns(50 * NSEC_PER_USEC);
	}
	saved_errno = error;
	if (AnnotateIgnoreWritesBegin)
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void check_unlock(void)
{
	if (AnnotateIgnoreWritesEnd)
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
	errno = saved_errno;
	store_release(&owner, 0);
}

/* ThreadSanitizer does not see our lock, which orders this after the block's last use. */
void free_evicted(void (*release)(void *block), void *block)
{
	if (AnnotateIgnoreWritesBegin)
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	release(block);
	if (AnnotateIgnoreWritesEnd)
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

bool check_is_locked_here(void)
{
	return load_relaxed(&owner) == pthread_self();
}

/* A check that went on with gaps in its knowledge would report nonsense. */
static void *map_memory(size_t size)
{
	static const char message[] = "rxe-like check: out of memory\n";
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory != MAP_FAILED)
		return memory;
	syscall(SYS_write, STDERR_FILENO, message, sizeof(message) - 1);
	abort();
}

static unsigned int class_of(size_t size)
{
	return size <= 1U << MIN_CLASS ? MIN_CLASS : 32 - __builtin_clz(size - 1);
}

void *check_alloc(size_t size)
{
	unsigned int class = class_of(size);
	void **block;

	assert_locked();
	if (size > CHUNK_SIZE)
		return map_memory(size);
	if (!free_lists[class]) {
		char *chunk = map_memory(CHUNK_SIZE);

		for (size_t offset = 0; offset < CHUNK_SIZE; offset += 1U << class)
			check_free(chunk + offset, size);
	}
	block = free_lists[class];
	free_lists[class] = *block;
	return memset(block, 0, size);
}

void check_free(void *memory, size_t size)
{
	assert_locked();
	if (size > CHUNK_SIZE) {
		munmap(memory, size);
		return;
	}
	*(void **)memory = free_lists[class_of(size)];
	free_lists[class_of(size)] = memory;
}

uint64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * NSEC_PER_MSEC + time.tv_nsec;
}

/* For less than a second. The thread cannot be cancelled in it, as it could in nanosleep(). */
void sleep_ns(uint64_t ns)
{
	long time[2] = { 0, ns };
	int error = errno;

	syscall(SYS_nanosleep, time, NULL);
	errno = error;
}

/* Never true without --seed. */
bool one_in(unsigned int n)
{
	assert_locked();
	if (!runtime.log->seeded)
		return false;
	runtime.random = runtime.random * 6364136223846793005ULL + 1442695040888963407ULL;
	return (runtime.random >> 33) % n == 0;
}

/* The directory has two links, and one more for each thread. */
bool is_only_thread(void)
{
	struct stat tasks;

	return !stat("/proc/self/task", &tasks) && tasks.st_nlink == 2 + 1;
}
