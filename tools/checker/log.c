// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Writing to the command's log: findings, and requests for its trace. */
#include <fcntl.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "state.h"

struct place {
	struct {
		uint32_t kind;
		uint32_t stacks[CHECK_MAX_CALLS];
	} key;
	uint32_t number;
};

static int log_fd;

bool log_open(const char *path)
{
	struct check_head *head = MAP_FAILED;

	log_fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (log_fd >= 0 && lseek(log_fd, 0, SEEK_END) >= (off_t)sizeof(*head))
		head = mmap(NULL, sizeof(*head), PROT_READ | PROT_WRITE, MAP_SHARED, log_fd, 0);
	if (head != MAP_FAILED && head->version == CHECK_VERSION) {
		checker.head = head;
		return true;
	}
	fprintf(stderr, "rxe-like check: %s runs unchecked, since it cannot use %s: %s\n",
		program_invocation_short_name, path,
		log_fd < 0 ? strerror(errno) : "that is not a log of this release");
	return false;
}

/* One call appends a whole record, so those of different processes do not mix. */
void log_record(enum check_record_type type, const void *data, size_t size)
{
	struct check_record record = {
		.time = now_ns(), .type = type, .pid = getpid(), .size = size,
	};
	struct iovec parts[] = { { &record, sizeof(record) }, { (void *)data, size } };
	static bool told;

	if (writev(log_fd, parts, ARRAY_SIZE(parts)) < 0 && first_time(&told))
		perror("rxe-like check: cannot write the log");
}

void log_process(void)
{
	log_record(CHECK_PROCESS, program_invocation_short_name,
		   strlen(program_invocation_short_name) + 1);
}

static struct check_work *named_work(struct request *request)
{
	strcpy(request->work.device, request->queue->object.ibctx->device->name);
	return &request->work;
}

void log_work(enum check_record_type type, struct request *request)
{
	if (checker.head->tracing)
		log_record(type, named_work(request), sizeof(request->work));
}

static int compare_places(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(((struct place *)NULL)->key));
}

/* Counts an occurrence. Returns its place if that is new, and otherwise NULL. */
static struct place *count_place(enum check_kind kind, const struct call *calls)
{
	struct place wanted = { .key.kind = kind }, *place, **known;
	static void *places;

	for (int i = 0; i < CHECK_MAX_CALLS; i++)
		wanted.key.stacks[i] = calls[i].site ? calls[i].site->id : 0;
	known = tfind(&wanted, &places, compare_places);
	place = known ? *known : memcpy(allocate(sizeof(wanted)), &wanted, sizeof(wanted));
	if (!known) {
		place->number = __atomic_fetch_add(&checker.head->places, 1, __ATOMIC_RELAXED);
		tsearch(place, &places, compare_places);
	}
	if (place->number < CHECK_MAX_PLACES)
		__atomic_fetch_add(&checker.head->counts[place->number], 1, __ATOMIC_RELAXED);
	return known ? NULL : place;
}

/* Reports what happened. The command adds why it matters. @request may be NULL. */
void report(enum check_kind kind, struct request *request, const struct call *calls,
	    const char *format, ...)
{
	struct place *place = count_place(kind, calls);
	struct check_finding finding;
	va_list args;

	if (!place)
		return;
	finding = (struct check_finding){ .kind = kind, .place = place->number };
	if (request)
		finding.work = *named_work(request);
	for (int i = 0; i < CHECK_MAX_CALLS; i++) {
		finding.calls[i].stack = place->key.stacks[i];
		if (calls[i].role)
			strcpy(finding.calls[i].role, calls[i].role);
	}
	va_start(args, format);
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	va_end(args);
	log_record(CHECK_FINDING, &finding, sizeof(finding));
}
