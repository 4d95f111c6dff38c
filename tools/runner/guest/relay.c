// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A deterministic guest's way to its host. Whatever it asks takes none of its own time.
 *
 *   relay mount PORT DIR   Mount the host's files on DIR, and print the ID of their server.
 *   relay pause            Let the host save the booted guest.
 *   relay checkpoint FILE  Let it save the guest again, and apply the seed: lines of PATH VALUE.
 *
 * QEMU copies what is written to PORT into a pipe, and the guest's CPU stands still until that is
 * done. Each request is followed by more padding than the pipe holds. The host reads the padding
 * only once its answer is in the shared memory, so the answer is there when write() returns.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/fuse.h>
#include <linux/random.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SHARED_MEMORY	"pci:v00001AF4d00001110"	/* ivshmem */
#define MAX_REQUEST	(256 << 10)

struct shared {
	uint32_t padding;
	uint32_t unused;
	struct fuse_out_header answer;	/* its length is 0 if the request takes none */
};

struct request {
	uint64_t time_ns;
	char fuse[];
};

static int open_in(const char *dir, const char *name, int flags)
{
	char *path;
	int fd = asprintf(&path, "%s/%s", dir, name) < 0 ? -1 : open(path, flags);

	if (fd < 0)
		err(EXIT_FAILURE, "%s/%s", dir, name);
	return fd;
}

static const struct shared *map_shared(void)
{
	glob_t devices = {};

	glob("/sys/bus/pci/devices/*", 0, NULL, &devices);
	for (size_t i = 0; i < devices.gl_pathc; i++) {
		const char *dir = devices.gl_pathv[i];
		char alias[sizeof(SHARED_MEMORY)] = "";
		struct stat region;
		void *memory;
		int fd;

		if (read(open_in(dir, "modalias", O_RDONLY), alias, sizeof(alias) - 1) < 0 ||
		    strcmp(alias, SHARED_MEMORY))
			continue;
		fd = open_in(dir, "resource2", O_RDONLY);
		if (write(open_in(dir, "enable", O_WRONLY), "1", 1) < 0 || fstat(fd, &region))
			err(EXIT_FAILURE, "%s", dir);
		memory = mmap(NULL, region.st_size, PROT_READ, MAP_SHARED, fd, 0);
		if (memory == MAP_FAILED)
			err(EXIT_FAILURE, "%s", dir);
		return memory;
	}
	errx(EXIT_FAILURE, "no device has the shared memory");
}

static void write_all(int fd, const void *data, size_t size)
{
	for (ssize_t done; size; data += done, size -= done) {
		done = write(fd, data, size);
		if (done < 0)
			err(EXIT_FAILURE, "cannot reach the host");
	}
}

static void serve(int fuse, int port, const struct shared *shared)
{
	struct request *request = calloc(1, sizeof(*request) + MAX_REQUEST + shared->padding);
	struct timespec now;
	ssize_t size;

	for (;;) {
		/* ENOENT means that the request was interrupted. */
		size = read(fuse, request->fuse, MAX_REQUEST);
		if (size < 0 && errno == ENOENT)
			continue;
		if (size < 0)
			err(EXIT_FAILURE, "/dev/fuse");
		clock_gettime(CLOCK_REALTIME, &now);
		request->time_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
		write_all(port, request, sizeof(*request) + size + shared->padding);

		/* FUSE cannot take an answer straight from a device's memory. */
		size = shared->answer.len;
		memcpy(request->fuse, &shared->answer, size);
		if (size && write(fuse, request->fuse, size) < 0 && errno != ENOENT)
			warn("the kernel refuses an answer");
	}
}

static void mount_host(const char *port_path, const char *dir)
{
	const struct shared *shared = map_shared();
	int fuse = open_in("/dev", "fuse", O_RDWR), port = open_in("", port_path, O_WRONLY);
	char *options;
	pid_t server;

	if (asprintf(&options,
		     "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,default_permissions",
		     fuse) < 0 || mount("host", dir, "fuse", 0, options))
		err(EXIT_FAILURE, "cannot mount %s", dir);
	/* Every process may be waiting for us, so none may go first, and we must not be killed. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 99 });
	write_all(open_in("/proc/self", "oom_score_adj", O_WRONLY), "-1000", 5);
	server = fork();
	if (server < 0)
		err(EXIT_FAILURE, "fork");
	if (!server)
		serve(fuse, port, shared);
	printf("%d\n", server);
}

/* The host chooses the addresses of these sections, and has a breakpoint on one of them. */
static __attribute__((section(".booted"), noipa)) void has_booted(void)
{
	asm volatile("");
}

static __attribute__((section(".ready"), noipa)) void is_ready(void)
{
	asm volatile("");
}

/* A kernel has only some of the settings. The one named "clock" adds so many seconds. */
static void apply_seed(const char *name)
{
	FILE *seed = fdopen(open_in("", name, O_RDONLY), "r");
	char path[128], value[64];

	while (fscanf(seed, "%127s %63s", path, value) == 2) {
		int fd = open(path, O_WRONLY);

		if (!strcmp(path, "clock"))
			clock_settime(CLOCK_REALTIME,
				      &(struct timespec){ time(NULL) + atol(value) });
		else
			dprintf(fd, "%s", value);
		close(fd);
	}
	if (ioctl(open_in("/dev", "urandom", O_WRONLY), RNDRESEEDCRNG))
		err(EXIT_FAILURE, "cannot reseed");
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "mount")) {
		mount_host(argv[2], argv[3]);
	} else if (argc == 2 && !strcmp(argv[1], "pause")) {
		has_booted();
	} else if (argc == 3 && !strcmp(argv[1], "checkpoint")) {
		is_ready();
		apply_seed(argv[2]);
	} else {
		errx(EXIT_FAILURE, "usage: relay mount PORT DIR | pause | checkpoint FILE");
	}
	return EXIT_SUCCESS;
}
