/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Zeroed memory that a program may map. */
#ifndef RL_QUEUE_BUFFER_H
#define RL_QUEUE_BUFFER_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

struct rl_ucontext {
	struct ib_ucontext ibuc;
	u32 next_pgoff;		/* where the search for a free offset starts */
};

struct rl_buffer {
	struct rdma_user_mmap_entry entry;	/* unused for a kernel consumer */
	void *data;
	size_t size;
};

struct rl_buffer *rl_buffer_create(struct ib_ucontext *ibuc, size_t size);
void rl_buffer_destroy(struct rl_buffer *buffer);
struct mminfo rl_buffer_mminfo(struct rl_buffer *buffer);
int rl_buffer_mmap(struct ib_ucontext *ibuc, struct vm_area_struct *vma);
void rl_buffer_mmap_free(struct rdma_user_mmap_entry *entry);

#endif /* RL_QUEUE_BUFFER_H */
