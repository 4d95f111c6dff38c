// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The supervisor's side of a trial's log. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trial/trial.h"

static struct trial_log *shared;

struct trial_log *log_map(bool create)
{
	int fd = open(TRIAL_LOG, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0);

	if (fd < 0 || fchmod(fd, 0666) || ftruncate(fd, sizeof(*shared)))
		err(EXIT_FAILURE, "%s", TRIAL_LOG);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (shared == MAP_FAILED)
		err(EXIT_FAILURE, "%s", TRIAL_LOG);
	close(fd);
	return shared;
}

void log_add(enum trial_record_type type, pid_t pid, uint64_t value, const char *text)
{
	trial_append(shared, &(struct trial_record){ .type = type, .pid = pid, .value = value },
		     text, strlen(text));
}

/* The processes that have used a device and still run. */
size_t log_live_users(pid_t **pids)
{
	static uint64_t offset;
	static size_t count;
	static pid_t *live;

	while (offset + sizeof(struct trial_record) <= MIN(shared->used, TRIAL_ROOM)) {
		const struct trial_record *record = (void *)(shared->records + offset);
		size_t i = 0;

		if (!record->size)
			break;
		offset += record->size;
		while (i < count && live[i] != (pid_t)record->pid)
			i++;
		if (record->type == TRIAL_EXITED && i < count) {
			live[i] = live[--count];
		} else if (record->type == TRIAL_PROCESS && i == count) {
			live = reallocarray(live, ++count, sizeof(*live));
			if (!live)
				err(EXIT_FAILURE, NULL);
			live[i] = record->pid;
		}
	}
	*pids = live;
	return count;
}

/* The number of bytes that were wanted comes first, so the host knows when it has them all. */
void log_send(const char *path)
{
	uint64_t used = shared->used;
	FILE *host = fopen(path, "we");

	if (!host || !fwrite(&used, sizeof(used), 1, host) ||
	    (used <= TRIAL_ROOM && !fwrite(shared->records, used, 1, host)) || fclose(host))
		err(EXIT_FAILURE, "%s", path);
}
