/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The operations that the RDMA core calls. Each file in this folder serves one kind
 * of object and exports a table of its operations. See core/error.h for how they fail.
 */
#ifndef RL_VERBS_VERBS_H
#define RL_VERBS_VERBS_H

#include <rdma/uverbs_ioctl.h>

#include "compat.h"
#include "transport/qp.h"

/* Enters a function that returns rl_err_t in a table of operations. Only sparse sees a cast. */
#ifdef __CHECKER__
#define RL_VERB(function) ((void *)(function))
#else
#define RL_VERB(function) (function)
#endif

/* The core's QP, and the state that only the control path needs. */
struct rl_ibqp {
	struct ib_qp ibqp;
	struct rl_qp *qp;
	struct ib_qp_cap cap;
	struct rdma_ah_attr ah_attr;	/* under the QP's lock */
};

static inline struct rl_ibqp *to_rl_ibqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct rl_ibqp, ibqp);
}

static inline struct rl_qp *to_rl_qp(struct ib_qp *ibqp)
{
	return to_rl_ibqp(ibqp)->qp;
}

/*
 * For the operations that the rdma command can call on any QP. Older cores allow
 * them while the QP is being destroyed, and then this returns NULL. Call under RCU.
 */
static inline struct rl_qp *to_rl_qp_rcu(struct ib_qp *ibqp)
{
	return READ_ONCE(to_rl_ibqp(ibqp)->qp);
}

/* Returns NULL for a kernel consumer. */
static inline struct ib_ucontext *rl_udata_context(struct ib_udata *udata)
{
	struct rl_ucontext *uc = rdma_udata_to_drv_context(udata, struct rl_ucontext, ibuc);

	return udata ? &uc->ibuc : NULL;
}

static inline struct rl_buffer_spec rl_buffer_spec_of(struct ib_device *ibdev,
						      struct ib_udata *udata)
{
	return (struct rl_buffer_spec){ to_rl_dev(ibdev), rl_udata_context(udata) };
}

static inline struct ib_mr *rl_mr_or_error(struct rl_mr *mr, rl_err_t err)
{
	return err ? ERR_PTR(rl_errno(err)) : &mr->ibmr;
}

/* Like rl_verb_fail(), but the record names the QP and belongs to the QP's owner. */
#define rl_qp_verb_fail(qp, err, ...) rl_qp_verb_error(qp, err, &RL_WHY(__VA_ARGS__))

/* Returns the error with which a fault rule fails the verb, or 0. @qpn may be 0. */
static inline rl_err_t rl_injected_error(struct rl_dev *dev, enum rxe_like_verb verb, u32 qpn)
{
	return rl_recorded(rl_fault_verb(dev, verb, qpn));
}

extern const struct ib_device_ops rl_ah_ops;
extern const struct ib_device_ops rl_counter_ops;
extern const struct ib_device_ops rl_cq_ops;
extern const struct ib_device_ops rl_detail_ops;
extern const struct ib_device_ops rl_dm_ops;
extern const struct ib_device_ops rl_memory_ops;
extern const struct ib_device_ops rl_modify_ops;
extern const struct ib_device_ops rl_pma_ops;
extern const struct ib_device_ops rl_post_ops;
extern const struct ib_device_ops rl_qp_ops;
extern const struct ib_device_ops rl_srq_ops;
extern const struct ib_device_ops rl_xrc_ops;
extern const struct attribute_group rl_sysfs_group;
extern const struct uapi_definition rl_provider_methods[], rl_inspect_methods[];

rl_err_t rl_qp_verb_error(struct rl_qp *qp, int err, const struct rl_why *why);
rl_err_t rl_path_error(struct rl_dev *dev, int err, const struct rdma_ah_attr *attr);
rl_err_t rl_respond_to_user(struct rl_dev *dev, struct ib_udata *udata, void *resp, size_t size);
rl_err_t rl_read_from_provider(struct rl_dev *dev, struct ib_udata *udata, void *cmd, size_t size);
rl_err_t rl_check_mr_access(struct rl_dev *dev, u32 access, bool may_page);
rl_err_t rl_check_transition(struct rl_qp *qp, const struct ib_qp_attr *attr, int mask);
rl_err_t rl_provider_open(struct ib_ucontext *ibuc, struct ib_udata *udata);
rl_err_t rl_provider_import(struct ib_ucontext *ibuc, struct uverbs_attr_bundle *attrs);
struct rxe_like_dm_info rl_dm_describe(struct ib_dm *ibdm);
int rl_provider_map_status(struct rl_dev *dev, struct vm_area_struct *vma);
u32 rl_ah_number(struct ib_ah *ibah);
void rl_spoil_cm_message(struct rl_dev *dev, const struct ib_send_wr *wr);
void rl_qp_clean_cqs(struct rl_qp *qp);
void rl_verbs_setup(struct rl_dev *dev);
void rl_describe_device(struct rl_dev *dev, struct ib_device_attr *attr);

#endif /* RL_VERBS_VERBS_H */
