/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protection domains, and the parent, thread and XRC domains. */
#ifndef DOMAIN_H
#define DOMAIN_H

#include "context.h"

/* A parent domain is a PD too, with the handle of the one that it contains. */
struct pd {
	struct ibv_pd ibpd;
	unsigned int users;		/* queues and parent domains that keep a pointer to it */
	struct ibv_parent_domain_init_attr parent;	/* all zero unless it is a parent domain */
};

static inline struct pd *to_pd(struct ibv_pd *ibpd)
{
	return container_of(ibpd, struct pd, ibpd);
}

/* Whether a queue in @ibpd, which may be NULL, can be used by several threads at once. */
static inline bool needs_locks(struct ibv_pd *ibpd)
{
	return !ibpd || !to_pd(ibpd)->parent.td;
}

static inline void count_user(unsigned int *users, int change)
{
	__atomic_add_fetch(users, change, __ATOMIC_RELAXED);
}

struct ibv_pd *pd_alloc(struct ibv_context *ibctx);
struct ibv_pd *pd_alloc_parent(struct ibv_context *ibctx, struct ibv_parent_domain_init_attr *attr);
struct ibv_pd *pd_import(struct ibv_context *ibctx, uint32_t handle);
int pd_dealloc(struct ibv_pd *ibpd);
void pd_unimport(struct ibv_pd *ibpd);
struct ibv_td *td_alloc(struct ibv_context *ibctx, struct ibv_td_init_attr *attr);
int td_dealloc(struct ibv_td *ibtd);
struct ibv_xrcd *xrcd_open(struct ibv_context *ibctx, struct ibv_xrcd_init_attr *attr);
int xrcd_close(struct ibv_xrcd *xrcd);

#endif
