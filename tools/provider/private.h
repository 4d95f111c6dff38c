/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * libibverbs' private interface, as the rest of the provider sees it.
 * Distributions ship no header for it. This file and private.c hold all that
 * the provider knows of it, and the rest is the same for every version.
 */
#ifndef PRIVATE_H
#define PRIVATE_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>
#include <stdbool.h>

/* struct ibv_mr_init_attr and its mask, which rdma-core has from version 59. */
struct mr_init_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
};

enum mr_init_attr_mask {
	MR_IOVA		= 1 << 0,
	MR_ADDR		= 1 << 1,
	MR_FD		= 1 << 2,
	MR_FD_OFFSET	= 1 << 3,
};

/* The verbs that the provider implements. */
struct provider_ops {
	int (*advise_mr)(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
			 struct ibv_sge *sges, uint32_t num_sge);
	struct ibv_dm *(*alloc_dm)(struct ibv_context *ibctx, struct ibv_alloc_dm_attr *attr);
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *pd, enum ibv_mw_type type);
	struct ibv_mr *(*alloc_null_mr)(struct ibv_pd *pd);
	struct ibv_pd *(*alloc_parent_domain)(struct ibv_context *ibctx,
					      struct ibv_parent_domain_init_attr *attr);
	struct ibv_pd *(*alloc_pd)(struct ibv_context *ibctx);
	struct ibv_td *(*alloc_td)(struct ibv_context *ibctx, struct ibv_td_init_attr *attr);
	void (*async_event)(struct ibv_context *ibctx, struct ibv_async_event *event);
	int (*attach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);
	int (*bind_mw)(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind);
	int (*close_xrcd)(struct ibv_xrcd *xrcd);
	void (*cq_event)(struct ibv_cq *cq);
	struct ibv_ah *(*create_ah)(struct ibv_pd *pd, struct ibv_ah_attr *attr);
	struct ibv_cq *(*create_cq)(struct ibv_context *ibctx, int cqe,
				    struct ibv_comp_channel *channel, int comp_vector);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *ibctx,
					  struct ibv_cq_init_attr_ex *attr);
	struct ibv_qp *(*create_qp)(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr);
	struct ibv_srq *(*create_srq)(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
	struct ibv_srq *(*create_srq_ex)(struct ibv_context *ibctx,
					 struct ibv_srq_init_attr_ex *attr);
	int (*dealloc_mw)(struct ibv_mw *mw);
	int (*dealloc_pd)(struct ibv_pd *pd);
	int (*dealloc_td)(struct ibv_td *td);
	int (*dereg_mr)(struct ibv_mr *mr);
	int (*destroy_ah)(struct ibv_ah *ah);
	int (*destroy_cq)(struct ibv_cq *cq);
	int (*destroy_qp)(struct ibv_qp *qp);
	int (*destroy_srq)(struct ibv_srq *srq);
	int (*detach_mcast)(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid);
	void (*free_context)(struct ibv_context *ibctx);
	int (*free_dm)(struct ibv_dm *dm);
	int (*get_srq_num)(struct ibv_srq *srq, uint32_t *number);
	struct ibv_dm *(*import_dm)(struct ibv_context *ibctx, uint32_t handle);
	struct ibv_mr *(*import_mr)(struct ibv_pd *pd, uint32_t handle);
	struct ibv_pd *(*import_pd)(struct ibv_context *ibctx, uint32_t handle);
	int (*modify_cq)(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr);
	int (*modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask);
	int (*modify_qp_rate_limit)(struct ibv_qp *qp, struct ibv_qp_rate_limit_attr *attr);
	int (*modify_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
	struct ibv_qp *(*open_qp)(struct ibv_context *ibctx, struct ibv_qp_open_attr *attr);
	struct ibv_xrcd *(*open_xrcd)(struct ibv_context *ibctx, struct ibv_xrcd_init_attr *attr);
	int (*poll_cq)(struct ibv_cq *cq, int max, struct ibv_wc *wc);
	int (*post_recv)(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
	int (*post_send)(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
	int (*post_srq_recv)(struct ibv_srq *srq, struct ibv_recv_wr *wr,
			     struct ibv_recv_wr **bad_wr);
	int (*query_device_ex)(struct ibv_context *ibctx,
			       const struct ibv_query_device_ex_input *input,
			       struct ibv_device_attr_ex *attr, size_t attr_size);
	int (*query_port)(struct ibv_context *ibctx, uint8_t port, struct ibv_port_attr *attr);
	int (*query_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init);
	int (*query_qp_data_in_order)(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags);
	int (*query_rt_values)(struct ibv_context *ibctx, struct ibv_values_ex *values);
	int (*query_srq)(struct ibv_srq *srq, struct ibv_srq_attr *attr);
	struct ibv_mr *(*reg_dm_mr)(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				    size_t length, unsigned int access);
	struct ibv_mr *(*reg_dmabuf_mr)(struct ibv_pd *pd, uint64_t offset, size_t length,
					uint64_t iova, int fd, int access);
	struct ibv_mr *(*reg_mr)(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				 int access);
	struct ibv_mr *(*reg_mr_ex)(struct ibv_pd *pd, struct mr_init_attr *attr);
	int (*req_notify_cq)(struct ibv_cq *cq, int solicited_only);
	int (*rereg_mr)(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
			int access);
	int (*resize_cq)(struct ibv_cq *cq, int cqe);
	void (*unimport_dm)(struct ibv_dm *dm);
	void (*unimport_mr)(struct ibv_mr *mr);
	void (*unimport_pd)(struct ibv_pd *pd);
};

/* A command's request: a header, then the structure of the kernel's ABI. */
#define REQUEST(name) struct { struct ib_uverbs_cmd_hdr hdr; struct ib_uverbs_##name core; }
#define EXTENDED_REQUEST(name)									\
	struct {										\
		struct ib_uverbs_cmd_hdr hdr;							\
		struct ib_uverbs_ex_cmd_hdr ex_hdr;						\
		struct ib_uverbs_ex_##name core;						\
	}
/* Such a request followed by the driver's data. */
#define WITH_DATA(request, type) struct { request verbs; type driver; }
/* A response, followed by the driver's data. */
#define RESPONSE(name, type) struct { struct ib_uverbs_##name##_resp core; type driver; }

#define REQ	void *req, size_t req_size
#define RESP	void *resp, size_t resp_size
#define MORE	void *more_attrs

/*
 * The functions, named ibv_cmd_*() there, that send a command to the kernel.
 * Each returns 0 or an errno value. These are the same in all known versions, except that
 * some have gained a last argument, MORE, which is always NULL here.
 */
#define COMMANDS(X)										\
	X(advise_mr, struct ibv_pd *, enum ibv_advise_mr_advice, uint32_t, struct ibv_sge *,	\
	  uint32_t)										\
	X(alloc_dm, struct ibv_context *, const struct ibv_alloc_dm_attr *, struct ibv_dm *, MORE) \
	X(alloc_mw, struct ibv_pd *, enum ibv_mw_type, struct ibv_mw *, REQ, RESP)		\
	X(alloc_pd, struct ibv_context *, struct ibv_pd *, REQ, RESP)				\
	X(attach_mcast, struct ibv_qp *, const union ibv_gid *, uint16_t)			\
	X(close_xrcd, struct ibv_xrcd *)							\
	X(create_ah, struct ibv_pd *, struct ibv_ah *, struct ibv_ah_attr *, RESP)		\
	X(create_cq, struct ibv_context *, int, struct ibv_comp_channel *, int,			\
	  struct ibv_cq *, REQ, RESP)								\
	X(create_qp_ex2, struct ibv_context *, struct ibv_qp *, struct ibv_qp_init_attr_ex *,	\
	  REQ, RESP, MORE)									\
	X(create_srq_ex, struct ibv_context *, struct ibv_srq *, struct ibv_srq_init_attr_ex *,	\
	  REQ, RESP)										\
	X(dealloc_mw, struct ibv_mw *)								\
	X(dealloc_pd, struct ibv_pd *)								\
	X(dereg_mr, struct ibv_mr *)								\
	X(destroy_ah, struct ibv_ah *)								\
	X(destroy_cq, struct ibv_cq *)								\
	X(destroy_qp, struct ibv_qp *)								\
	X(destroy_srq, struct ibv_srq *)							\
	X(detach_mcast, struct ibv_qp *, const union ibv_gid *, uint16_t)			\
	X(free_dm, struct ibv_dm *)								\
	X(modify_cq, struct ibv_cq *, struct ibv_modify_cq_attr *, REQ)				\
	X(modify_qp_ex, struct ibv_qp *, struct ibv_qp_attr *, int, REQ, RESP)			\
	X(modify_srq, struct ibv_srq *, struct ibv_srq_attr *, int, REQ)			\
	X(open_qp, struct ibv_context *, struct ibv_qp *, int, struct ibv_qp_open_attr *,	\
	  REQ, RESP)										\
	X(open_xrcd, struct ibv_context *, struct ibv_xrcd *, int, struct ibv_xrcd_init_attr *,	\
	  REQ, RESP)										\
	X(query_device_any, struct ibv_context *, const struct ibv_query_device_ex_input *,	\
	  struct ibv_device_attr_ex *, size_t, void *, size_t *)				\
	X(query_mr, struct ibv_pd *, struct ibv_mr *, uint32_t)					\
	X(query_port, struct ibv_context *, uint8_t, struct ibv_port_attr *, REQ)		\
	X(query_qp, struct ibv_qp *, struct ibv_qp_attr *, int, struct ibv_qp_init_attr *, REQ)	\
	X(query_srq, struct ibv_srq *, struct ibv_srq_attr *, REQ)				\
	X(reg_dm_mr, struct ibv_pd *, struct ibv_dm *, uint64_t, size_t, unsigned int,		\
	  struct ibv_mr *, MORE)								\
	X(reg_dmabuf_mr, struct ibv_pd *, uint64_t, size_t, uint64_t, int, int,			\
	  struct ibv_mr *, MORE)								\
	X(reg_mr, struct ibv_pd *, void *, size_t, uint64_t, int, struct ibv_mr *, REQ, RESP)	\
	X(rereg_mr, struct ibv_mr *, uint32_t, void *, size_t, uint64_t, int, struct ibv_pd *,	\
	  REQ, RESP)										\
	X(resize_cq, struct ibv_cq *, int, REQ, RESP)

#define COMMAND_POINTER(name, ...) int (*name)(__VA_ARGS__);

extern struct commands { COMMANDS(COMMAND_POINTER) } cmd;

/* libibverbs keeps fields of its own behind the public part of these objects. */
struct private_mr {
	struct ibv_mr mr;
	int type;
	uint64_t room[4];
};

/* With this type, libibverbs does not take a region's range for memory that it has locked. */
#define PRIVATE_MR_WITHOUT_MEMORY 1

struct private_dm {
	struct ibv_dm dm;
	uint32_t handle;
	uint64_t room[4];
};

struct private_srq {
	struct ibv_srq srq;
	enum ibv_srq_type type;
	struct ibv_xrcd *xrcd;
	struct ibv_cq *cq;
	uint32_t number;
	uint64_t room[4];
};

struct private_xrcd {
	struct ibv_xrcd xrcd;
	uint64_t room[4];
};

union private_qp {
	struct ibv_qp qp;
	struct ibv_qp_ex ex;
	char room[sizeof(struct ibv_qp) + 40 * sizeof(void *)];
};

/* The builders that follow wr_abort in newer versions of struct ibv_qp_ex. */
enum late_builder {
	LATE_ATOMIC_WRITE,
	LATE_FLUSH,
};

bool private_has_builder(enum late_builder which);
void private_set_builder(union private_qp *qp, enum late_builder which, void *builder);
void private_mark_extended(union private_qp *qp);

bool private_is_understood(void);
bool private_owns(struct ibv_device *device);
struct ibv_context *private_alloc_context(struct ibv_device *device, int cmd_fd, size_t size);
void private_set_ops(struct ibv_context *ibctx, const struct provider_ops *ops);
void private_set_core_support(struct ibv_device *device, uint64_t flags);
void private_free_context(struct ibv_context *ibctx);

/* Exported, but declared in no public header. Returns the length of the text, or -1. */
int ibv_read_sysfs_file(const char *dir, const char *file, char *buf, size_t size);

/* What private.c calls in turn. */
bool provider_claims(const char *sysfs_path);
struct ibv_context *provider_open(struct ibv_device *device, int cmd_fd, bool import);

#endif /* PRIVATE_H */
