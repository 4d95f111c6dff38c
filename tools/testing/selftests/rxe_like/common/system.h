/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Huge pages, dma-bufs, memory cgroups, CPUs, and the kernel's version and figures for memory. */
#ifndef COMMON_SYSTEM_H
#define COMMON_SYSTEM_H

#include "check.h"

/* Maps surplus hugetlb pages, which the kernel frees when the process ends. */
void *map_huge_pages(size_t size);

/* Makes a dma-buf, of huge pages if @huge. It is mapped at *@data through another file. */
int open_udmabuf(size_t size, bool huge, uint8_t **data);

bool kernel_is_at_least(const char *version);
/* The RDMA core has dma-buf regions, and can exchange a region for another, from Linux 5.12. */
bool kernel_has_new_regions(void);
/* Whether it can also make a udmabuf, which Debian's Linux 6.1 cannot. */
bool kernel_has_udmabuf(void);

#define NO_UDMABUF "needs Linux 5.12 with CONFIG_UDMABUF"

/* Moves this process to a memory cgroup of its own, and back. */
void enter_memcg(void);
void leave_memcg(void);
uint64_t memcg_usage(void);
/* If it cannot, rings and device memory are charged to no cgroup. */
bool kernel_maps_charged_pages(void);

/* Returns, in bytes, a figure such as "VmPin:" from /proc/self/status or /proc/meminfo. */
uint64_t memory_figure(const char *path, const char *label);

/* Binds the calling thread to a CPU. */
void stay_on(int cpu);

#endif /* COMMON_SYSTEM_H */
