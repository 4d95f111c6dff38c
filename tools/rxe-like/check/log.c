// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creates the memory that checked processes report through, and reads their records. */
#include <err.h>
#include <string.h>

#include "check/check.h"

struct check_log *log_create(void)
{
	int id = shmget(IPC_PRIVATE, sizeof(struct check_log), SHM_NORESERVE | 0600);
	struct check_log *log = id < 0 ? (void *)-1 : shmat(id, NULL, 0);
	pthread_mutexattr_t attr;

	if (log == (void *)-1)
		err(EXIT_FAILURE, "cannot create System V shared memory");
	/* Linux lets processes attach it until the last has gone, so nothing is ever left over. */
	shmctl(id, IPC_RMID, NULL);
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&log->writer, &attr);
	log->magic = CHECK_MAGIC;
	setenv(CHECK_VARIABLE, format("%d:%d", id, getpid()), true);
	return log;
}

static uint32_t copy_out(const struct check_log *log, uint32_t position, void *to, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = log->ring[position++ % CHECK_RING_SIZE];
	return position;
}

static __attribute__((noreturn)) void damaged(void)
{
	errx(EXIT_FAILURE, "the program has damaged the checker's log");
}

/* A checked program may have overwritten anything. @data ends with a NUL. */
static void take_record(const struct check_record *record, const void *data)
{
	const struct check_finding *finding = data;
	bool is_work = record->size == sizeof(struct check_work);
	bool is_frame = record->size > sizeof(uint32_t);
	const uint32_t *id = data;
	const char *text = (const char *)(id + 1);

	if (record->type == CHECK_PROCESS) {
		process_add(record->pid, data);
		trace_process(record, data);
	} else if (record->type == CHECK_FRAME && is_frame) {
		stack_add(*id, text, strlen(text) + 1);
	} else if (record->type == CHECK_PYTHON_FRAME && is_frame) {
		stack_add_python(*id, text);
	} else if (record->type == CHECK_FINDING && record->size == sizeof(*finding) &&
		   finding->kind < CHECK_KINDS) {
		place_add(record, finding);
	} else if (record->type == CHECK_IN_FLIGHT && is_work) {
		in_flight_add(record->pid, data);
	} else if (record->type >= CHECK_POSTED && is_work) {
		trace_work(record, data);
	} else {
		damaged();
	}
}

/* Takes the records that are there by now. Returns whether the writers may be short of room. */
bool log_read(struct check_log *log)
{
	static union {
		struct check_finding aligned;
		char bytes[CHECK_MAX_RECORD + 1];
	} data;
	static uint32_t position;
	uint32_t end = __atomic_load_n(&log->written, __ATOMIC_ACQUIRE), size = end - position;
	struct check_record record;

	while (position != end) {
		position = copy_out(log, position, &record, sizeof(record));
		if (record.size > CHECK_MAX_RECORD || end - position > CHECK_RING_SIZE ||
		    record.size > end - position)
			damaged();
		position = copy_out(log, position, &data, record.size);
		__atomic_store_n(&log->read, position, __ATOMIC_RELEASE);
		data.bytes[record.size] = '\0';
		take_record(&record, &data);
	}
	return size > CHECK_RING_SIZE / 4;
}
