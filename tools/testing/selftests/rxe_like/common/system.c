// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gets huge pages, dma-bufs and a memory cgroup, and reads the kernel's figures for memory. */
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "system.h"

#define OVERCOMMIT	"/proc/sys/vm/nr_overcommit_hugepages"
#define CGROUPS		"/sys/fs/cgroup"
#define MEMCG		CGROUPS "/rxe_like_test"

/* The mapping may be of surplus huge pages. */
static void *map_pages(size_t size, int flags, int fd)
{
	char before[24];
	void *pages;

	snprintf(before, sizeof(before), "%lu", read_number(OVERCOMMIT));
	write_text("1024", OVERCOMMIT);
	pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
	write_text(before, OVERCOMMIT);
	check(pages != MAP_FAILED);
	return pages;
}

void *map_huge_pages(size_t size)
{
	return map_pages(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1);
}

int open_udmabuf(size_t size, bool huge, uint8_t **data)
{
	int pages = memfd_create("dmabuf", MFD_ALLOW_SEALING | (huge ? MFD_HUGETLB : 0));
	struct udmabuf_create create = { .memfd = pages, .size = size };
	int exporter = open("/dev/udmabuf", O_RDWR), fd;

	if (exporter < 0)
		fail("/dev/udmabuf, which needs CONFIG_UDMABUF: %s", strerror(errno));
	check(!ftruncate(pages, size) && !fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK));
	*data = map_pages(size, MAP_SHARED | MAP_POPULATE, pages);
	fd = ioctl(exporter, UDMABUF_CREATE, &create);
	check(fd >= 0 && !close(exporter) && !close(pages));
	return fd;
}

bool kernel_is_at_least(const char *version)
{
	struct utsname kernel;

	check(!uname(&kernel));
	return strverscmp(kernel.release, version) >= 0;
}

bool kernel_has_new_regions(void)
{
	return kernel_is_at_least("5.12");
}

bool kernel_maps_charged_pages(void)
{
	return kernel_is_at_least("5.11");
}

bool kernel_has_udmabuf(void)
{
	return kernel_has_new_regions() && !access("/dev/udmabuf", F_OK);
}

void enter_memcg(void)
{
	/* Mount cgroup2 in a private namespace, so that it does not matter what the machine has. */
	check(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	check(!mount("none", CGROUPS, "cgroup2", 0, NULL) || errno == EBUSY);
	write_text("+memory", CGROUPS "/cgroup.subtree_control");
	check(!mkdir(MEMCG, 0700) || errno == EEXIST);
	write_text("0", MEMCG "/cgroup.procs");
}

void leave_memcg(void)
{
	write_text("0", CGROUPS "/cgroup.procs");
	check(!rmdir(MEMCG));
}

uint64_t memcg_usage(void)
{
	return read_number(MEMCG "/memory.current");
}

uint64_t memory_figure(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[128];

	check(file);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, label, strlen(label))) {
			fclose(file);
			return strtoull(line + strlen(label), NULL, 10) * 1024;
		}
	}
	fail("%s has no %s", path, label);
}

void stay_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	check(!sched_setaffinity(0, sizeof(cpus), &cpus));
}
