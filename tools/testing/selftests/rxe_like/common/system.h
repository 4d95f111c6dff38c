/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory that the machine has to be asked for, and what it charges for it. */
#ifndef COMMON_SYSTEM_H
#define COMMON_SYSTEM_H

#include "check.h"

/* hugetlb pages, from outside the pool, so that they go back when the process ends. */
void *map_huge_pages(size_t size);

/* Moves this process to a memory cgroup of its own, and back. */
void enter_memcg(void);
void leave_memcg(void);
uint64_t memcg_usage(void);

/* A line of /proc/self/status or /proc/meminfo, such as "VmPin:", in bytes. */
uint64_t memory_figure(const char *path, const char *label);

#endif /* COMMON_SYSTEM_H */
