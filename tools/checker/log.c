// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Writing records for the command. */
#include <sys/uio.h>

#include "log.h"

/* A command that has not made room by then has been killed. */
#define MAX_WAIT_MS 30000

static bool wait_for_room(struct check_log *log, size_t size)
{
	for (int ms = 0; log->written + size - load_acquire(&log->read) > CHECK_RING_SIZE; ms++) {
		if (ms == MAX_WAIT_MS)
			store_relaxed(&log->is_closed, true);
		if (load_relaxed(&log->is_closed))
			return false;
		sleep_ns(NSEC_PER_MSEC);
	}
	return true;
}

static uint32_t append(struct check_log *log, uint32_t position, const void *data, size_t size)
{
	size_t offset = position % CHECK_RING_SIZE, first = MIN(size, CHECK_RING_SIZE - offset);

	memcpy(log->ring + offset, data, first);
	memcpy(log->ring, (const char *)data + first, size - first);
	return position + size;
}

/* A record is published whole, so a writer that is killed leaves the ring as it found it. */
static void write_record(enum check_record_type type, struct iovec first, struct iovec second)
{
	struct check_record record = {
		now_ns(), type, runtime.pid, first.iov_len + second.iov_len, 0,
	};
	struct check_log *log = runtime.log;
	uint32_t position;

	assert_locked();
	if (pthread_mutex_lock(&log->writer) == EOWNERDEAD)
		pthread_mutex_consistent(&log->writer);
	if (wait_for_room(log, sizeof(record) + record.size)) {
		position = append(log, log->written, &record, sizeof(record));
		position = append(log, position, first.iov_base, first.iov_len);
		position = append(log, position, second.iov_base, second.iov_len);
		store_release(&log->written, position);
	}
	pthread_mutex_unlock(&log->writer);
}

void log_record(enum check_record_type type, const void *data, size_t size)
{
	write_record(type, (struct iovec){ (void *)data, size }, (struct iovec){ (void *)data, 0 });
}

void log_process(void)
{
	log_record(CHECK_PROCESS, program_invocation_short_name,
		   strnlen(program_invocation_short_name, NAME_MAX));
}

void log_frame(enum check_record_type type, uint32_t id, const char *text)
{
	write_record(type, (struct iovec){ &id, sizeof(id) },
		     (struct iovec){ (void *)text, strlen(text) + 1 });
}
