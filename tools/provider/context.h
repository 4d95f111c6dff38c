/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An open device, and the calls into the driver that libibverbs has no function for. */
#ifndef CONTEXT_H
#define CONTEXT_H

#include <infiniband/rxe_like.h>
/* It clashes with the <linux/in.h> of <rdma/rdma_user_rxe.h> unless it comes first. */
#include <netinet/in.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rdma/rdma_user_rxe.h>

#include "private.h"
#include "util.h"

struct qp;

struct context {
	struct ibv_context ibctx;
	const struct rxe_like_device_status *status;
	/* A verb that is built on others calls them through here, so that the checker sees them. */
	struct provider_ops ops;
	/* Every send request passes through here, however it was posted: see sq_submit(). */
	int (*submit)(struct qp *qp);
	/* The program can consume entries unseen, since it has called rxe_like_query_ring(). */
	bool raw;
};

static inline struct context *to_context(struct ibv_context *ibctx)
{
	return container_of(ibctx, struct context, ibctx);
}

static inline bool has_raw_readers(struct ibv_context *ibctx)
{
	return load_relaxed(&to_context(ibctx)->raw);
}

/* Whether this provider, and no other, has opened @ibctx. */
static inline bool is_our_context(struct ibv_context *ibctx)
{
	return private_owns(ibctx->device);
}

int call_method(struct ibv_context *ibctx, uint16_t object, uint16_t method,
		struct ib_uverbs_attr *attrs, size_t count);

/* Calls one of the driver's own methods, with the attributes that follow. */
#define call_driver(ibctx, method, ...)								\
	call_method(ibctx, UVERBS_OBJECT_DEVICE, RXE_LIKE_METHOD_##method,			\
		    (struct ib_uverbs_attr[]){ __VA_ARGS__ },					\
		    ARRAY_SIZE(((struct ib_uverbs_attr[]){ __VA_ARGS__ })))

#define ATTR_HANDLE(type, handle) { .attr_id = RXE_LIKE_ATTR_##type, .data = (handle) }

/* An attribute that the kernel fills. */
#define ATTR_OUT(id, object) \
	{ .attr_id = (id), .len = sizeof(object), .data = (uintptr_t)&(object) }

/* An attribute that the kernel reads. Up to eight bytes travel in the attribute itself. */
static inline struct ib_uverbs_attr attr_in(uint16_t id, const void *data, size_t size)
{
	struct ib_uverbs_attr attr = { .attr_id = id, .len = size };

	if (size > sizeof(attr.data))
		attr.data = (uintptr_t)data;
	else
		memcpy(&attr.data, data, size);
	return attr;
}

/* For the command. */
const char *rxe_like_why_stock(struct ibv_device *device);

/* query.c */
int device_query(struct ibv_context *ibctx, const struct ibv_query_device_ex_input *input,
		 struct ibv_device_attr_ex *attr, size_t attr_size);
int port_query(struct ibv_context *ibctx, uint8_t port, struct ibv_port_attr *attr);
int clock_query(struct ibv_context *ibctx, struct ibv_values_ex *values);

/* memory.c */
struct ibv_mr *mr_register(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access);
struct ibv_mr *mr_register_dmabuf(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				  int fd, int access);
struct ibv_mr *mr_register_ex(struct ibv_pd *pd, struct mr_init_attr *attr);
struct ibv_mr *mr_register_dm(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length,
			      unsigned int access);
struct ibv_mr *mr_alloc_null(struct ibv_pd *pd);
struct ibv_mr *mr_import(struct ibv_pd *pd, uint32_t handle);
int mr_reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		  int access);
int mr_deregister(struct ibv_mr *mr);
void mr_unimport(struct ibv_mr *mr);
struct ibv_mw *mw_alloc(struct ibv_pd *pd, enum ibv_mw_type type);
int mw_dealloc(struct ibv_mw *mw);

/* dm.c */
struct ibv_dm *dm_alloc(struct ibv_context *ibctx, struct ibv_alloc_dm_attr *attr);
struct ibv_dm *dm_import(struct ibv_context *ibctx, uint32_t handle);
int dm_check_range(struct ibv_dm *ibdm, uint64_t offset, size_t length);
int dm_free(struct ibv_dm *ibdm);
void dm_unimport(struct ibv_dm *ibdm);

#endif /* CONTEXT_H */
