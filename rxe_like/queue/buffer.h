/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Zeroed memory that a program may map. */
#ifndef RL_QUEUE_BUFFER_H
#define RL_QUEUE_BUFFER_H

#include <linux/ratelimit.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "core/device.h"

/* Where a context maps its device's status page. No buffer has this page offset. */
#define RL_STATUS_PGOFF U32_MAX

struct rl_ucontext {
	struct ib_ucontext ibuc;
	u32 next_pgoff;		/* where the search for a free offset starts */
	bool own_provider;	/* and not the stock one */
	struct ratelimit_state reports;
};

static inline struct rl_ucontext *to_rl_ucontext(struct ib_ucontext *ibuc)
{
	return container_of(ibuc, struct rl_ucontext, ibuc);
}

/* @ibuc is NULL for a kernel consumer. */
static inline bool rl_has_own_provider(struct ib_ucontext *ibuc)
{
	return ibuc && to_rl_ucontext(ibuc)->own_provider;
}

/* Whose a new buffer is, and who supplies its memory. */
struct rl_buffer_spec {
	struct rl_dev *dev;
	struct ib_ucontext *ibuc;		/* NULL for a kernel consumer */
	struct rxe_like_user_buffer user;	/* from a parent domain's allocator */
};

struct rl_buffer {
	struct rdma_user_mmap_entry entry;	/* unused unless a program is to map it */
	struct ib_umem *umem;			/* if the memory is the program's own */
	void *data;
	size_t size;
};

rl_err_t rl_buffer_create(const struct rl_buffer_spec *spec, size_t size,
			  struct rl_buffer **result);
void rl_buffer_destroy(struct rl_buffer *buffer);
struct mminfo rl_buffer_mminfo(struct rl_buffer *buffer);
int rl_buffer_mmap(struct ib_ucontext *ibuc, struct vm_area_struct *vma);
void rl_buffer_mmap_free(struct rdma_user_mmap_entry *entry);

#endif /* RL_QUEUE_BUFFER_H */
