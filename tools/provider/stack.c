// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Unwinding a stack costs several times as much as a request, so it is done once for each stack
 * and stack pointer. A cache then holds the words of the stack in which the return addresses
 * were. While those words hold the same addresses, the stack is the same.
 *
 * This takes no lock and never calls malloc(), so it works within free() and across fork().
 */
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include "stack.h"
#include "util.h"

#define BUCKETS		1024
#define MAX_CACHED	16384
#define MAX_MARKS	(2 * STACK_MAX_FRAMES)
#define MAX_FRAME_SIZE	(16 << 20)
#define CHUNK_SIZE	(64 << 10)
/* /proc/self/exe goes with the main thread. */
#define OWN_PROGRAM	"/proc/thread-self/exe"

struct cached {
	struct cached *next;
	const uintptr_t *base;
	struct call_stack *stack;
	unsigned int count;
	struct mark {
		const uintptr_t *word;
		uintptr_t value;
	} marks[MAX_MARKS];
};

struct walk {
	struct call_stack stack;
	struct cached cached;
	const uintptr_t *bottom;	/* of the frame that was called last */
	bool is_lost;			/* some return address was not found on the stack */
};

/* Returns a copy that is never freed, or NULL. Each chunk starts with how much of it is used. */
static void *keep(const void *data, size_t size)
{
	static size_t *current;
	size_t *chunk = load_acquire(&current);
	size_t used = chunk ? __atomic_fetch_add(chunk, size, __ATOMIC_RELAXED) : CHUNK_SIZE;

	if (used + size > CHUNK_SIZE) {
		chunk = mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			     -1, 0);
		if (chunk == MAP_FAILED)
			return NULL;
		used = sizeof(*chunk);
		*chunk = used + size;
		store_release(&current, chunk);
	}
	return memcpy((char *)chunk + used, data, size);
}

/* A stale copy of the address cannot be told from the real one, so every copy is marked. */
static bool mark_frame(struct walk *walk, const uintptr_t *top, uintptr_t address)
{
	struct cached *cached = &walk->cached;
	unsigned int before = cached->count;

	if ((uintptr_t)top - (uintptr_t)walk->bottom > MAX_FRAME_SIZE)
		return false;
	for (const uintptr_t *word = walk->bottom; word < top; word++) {
		if (*word != address)
			continue;
		if (cached->count == MAX_MARKS)
			return false;
		cached->marks[cached->count++] = (struct mark){ word, address };
	}
	return cached->count > before;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
	const uintptr_t *top = (const uintptr_t *)_Unwind_GetCFA(frame);
	struct walk *walk = data;
	int interrupted;
	uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);

	if (!address || walk->stack.depth == STACK_MAX_FRAMES)
		return _URC_END_OF_STACK;
	if (top <= walk->cached.base && !walk->stack.depth)
		return _URC_NO_REASON;
	/* A signal leaves the address of an instruction, and may have switched stacks. */
	walk->stack.frames[walk->stack.depth++] = address + interrupted;
	walk->is_lost = walk->is_lost || interrupted || !mark_frame(walk, top, address);
	walk->bottom = top;
	return _URC_NO_REASON;
}

static bool are_equal(const struct call_stack *a, const struct call_stack *b)
{
	size_t same = 0;

	while (same < a->depth && a->frames[same] == b->frames[same])
		same++;
	return same == a->depth && same == b->depth;
}

static struct call_stack *intern(const struct call_stack *wanted)
{
	static struct call_stack *buckets[BUCKETS], unknown;
	struct call_stack **bucket, *first, *copy = NULL;
	uintptr_t hash = 0;

	for (size_t i = 0; i < wanted->depth; i++)
		hash = hash * 31 + wanted->frames[i];
	bucket = &buckets[hash % BUCKETS];
	do {
		first = load_acquire(bucket);
		for (struct call_stack *stack = first; stack; stack = stack->next)
			if (are_equal(stack, wanted))
				return stack;
		copy = copy ?: keep(wanted, sizeof(*wanted));
		if (!copy)
			return &unknown;
		copy->next = first;
	} while (!__sync_bool_compare_and_swap(bucket, first, copy));
	return copy;
}

/* A stack of which only the innermost frame is known. */
struct call_stack *stack_of_address(uintptr_t return_address)
{
	return intern(&(struct call_stack){ .depth = 1, .frames = { return_address } });
}

static __attribute__((noinline)) struct call_stack *unwind(const uintptr_t *base,
							   struct cached **bucket)
{
	struct walk walk = { .cached.base = base, .bottom = base };
	static unsigned int count;
	struct cached *cached;
	int error = errno;

	_Unwind_Backtrace(visit_frame, &walk);
	walk.cached.stack = intern(&walk.stack);
	if (!walk.is_lost && load_relaxed(&count) < MAX_CACHED) {
		__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
		/* If two threads do this at once, one entry is lost, and is made again later. */
		walk.cached.next = load_acquire(bucket);
		cached = keep(&walk.cached, offsetof(struct cached, marks[walk.cached.count]));
		if (cached)
			store_release(bucket, cached);
	}
	errno = error;
	return walk.cached.stack;
}

/* The marks go outwards, so each is read only if the frames within it are as they were. */
static bool still_holds(const struct cached *cached)
{
	for (unsigned int i = 0; i < cached->count; i++)
		if (*cached->marks[i].word != cached->marks[i].value)
			return false;
	return true;
}

/* The caller's stack. The first call from a place may take the dynamic linker's lock. */
__attribute__((noinline)) struct call_stack *stack_here(void)
{
	static struct cached *buckets[BUCKETS];
	const uintptr_t *base = __builtin_frame_address(0);
	struct cached **bucket = &buckets[(uintptr_t)base / 16 % BUCKETS];
	struct cached *cached = load_acquire(bucket);
	struct call_stack *stack;

	while (cached && !(cached->base == base && still_holds(cached)))
		cached = cached->next;
	stack = cached ? cached->stack : unwind(base, bucket);
	/* A tail call would give up the frame that base points into. */
	__asm__ volatile("" : : : "memory");
	return stack;
}

struct owner {
	uintptr_t address;
	uintptr_t load_bias;
	const char *name;		/* NULL if no file is mapped there */
};

static int match_file(struct dl_phdr_info *file, size_t size, void *data)
{
	struct owner *owner = data;

	for (int i = 0; i < file->dlpi_phnum; i++) {
		if (file->dlpi_phdr[i].p_type != PT_LOAD ||
		    owner->address - file->dlpi_addr - file->dlpi_phdr[i].p_vaddr >=
		    file->dlpi_phdr[i].p_memsz)
			continue;
		owner->load_bias = file->dlpi_addr;
		owner->name = file->dlpi_name;
		return 1;
	}
	return 0;
}

static struct owner owner_of(uintptr_t address)
{
	struct owner owner = { .address = address };

	dl_iterate_phdr(match_file, &owner);
	return owner;
}

/* Gives the file of each call outside this library, and its offset there. */
void stack_each_frame(const struct call_stack *stack,
		      void (*visit)(const char *path, uintptr_t offset, void *data), void *data)
{
	const char *provider = owner_of((uintptr_t)owner_of).name, *last = NULL, *path = NULL;
	char resolved[PATH_MAX];
	int error = errno;

	for (size_t i = 0; i < stack->depth; i++) {
		struct owner owner = owner_of(stack->frames[i] - 1);

		if (!owner.name || owner.name == provider)
			continue;
		if (owner.name != last)
			path = *owner.name == '/' ? owner.name :
			       realpath(*owner.name ? owner.name : OWN_PROGRAM, resolved) ?:
			       owner.name;
		last = owner.name;
		visit(path, owner.address - owner.load_bias, data);
	}
	errno = error;
}
