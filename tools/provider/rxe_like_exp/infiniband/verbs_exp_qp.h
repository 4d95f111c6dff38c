/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Part of verbs_exp.h: QPs, SRQs, and the DC transport, which is refused. */

/* Programs use this as a case label, so it has to be a member of enum ibv_qp_type. */
#define IBV_EXP_QPT_DC_INI	IBV_QPT_DRIVER

enum ibv_exp_qp_init_attr_comp_mask {
	IBV_EXP_QP_INIT_ATTR_PD			= IBV_QP_INIT_ATTR_PD,
	IBV_EXP_QP_INIT_ATTR_XRCD		= IBV_QP_INIT_ATTR_XRCD,
	IBV_EXP_QP_INIT_ATTR_CREATE_FLAGS	= 1 << 2,
	IBV_EXP_QP_INIT_ATTR_INL_RECV		= 1 << 3,
	IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG	= 1 << 5,
	IBV_EXP_QP_INIT_ATTR_RES_DOMAIN		= 1 << 7,
	/* These are refused. */
	IBV_EXP_QP_INIT_ATTR_MAX_INL_KLMS	= 1 << 6,
	IBV_EXP_QP_INIT_ATTR_PEER_DIRECT	= 1 << 10,
};

enum ibv_exp_qp_create_flags {
	/* It has no effect, because no device here reports IBV_EXP_ATOMIC_HCA_REPLY_BE. */
	IBV_EXP_QP_CREATE_ATOMIC_BE_REPLY	= 1 << 8,
	/* These are refused. */
	IBV_EXP_QP_CREATE_CROSS_CHANNEL		= 1 << 2,
	IBV_EXP_QP_CREATE_MANAGED_SEND		= 1 << 3,
	IBV_EXP_QP_CREATE_MANAGED_RECV		= 1 << 4,
	IBV_EXP_QP_CREATE_IGNORE_SQ_OVERFLOW	= 1 << 6,
	IBV_EXP_QP_CREATE_IGNORE_RQ_OVERFLOW	= 1 << 7,
	IBV_EXP_QP_CREATE_UMR			= 1 << 9,
};

struct ibv_exp_qp_init_attr {
	/* These have the layout of struct ibv_qp_init_attr_ex. */
	void *qp_context;
	struct ibv_cq *send_cq, *recv_cq;
	struct ibv_srq *srq;
	struct ibv_qp_cap cap;
	enum ibv_qp_type qp_type;
	int sq_sig_all;
	uint32_t comp_mask;
	struct ibv_pd *pd;
	struct ibv_xrcd *xrcd;

	uint32_t exp_create_flags, max_inl_recv, max_atomic_arg, max_inl_send_klms;
	struct ibv_exp_res_domain *res_domain;
	struct ibv_exp_peer_direct_attr *peer_direct_attrs;
};

/* The max_inline_data that the operands of the QP's widest masked atomic take. */
static inline uint32_t rxe_like_exp_operand_room(struct ibv_context *context,
						 const struct ibv_exp_qp_init_attr *attr)
{
	uint32_t width = attr->comp_mask & IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG ?
			 attr->max_atomic_arg : 0;
	struct ibv_device_attr device;

	if (!width || (attr->qp_type != IBV_QPT_RC && attr->qp_type != IBV_QPT_XRC_SEND) ||
	    ibv_query_device(context, &device) || !rxe_like_has_our_ids(&device) ||
	    device.atomic_cap == IBV_ATOMIC_NONE)
		return 0;
	return rxe_like_masked_size(width < RXE_LIKE_MAX_WIDTH ? width : RXE_LIKE_MAX_WIDTH);
}

static inline struct ibv_qp *ibv_exp_create_qp(struct ibv_context *context,
					       struct ibv_exp_qp_init_attr *attr)
{
	uint32_t domains = IBV_EXP_QP_INIT_ATTR_PD | IBV_EXP_QP_INIT_ATTR_XRCD;
	uint32_t known = domains | IBV_EXP_QP_INIT_ATTR_CREATE_FLAGS |
			 IBV_EXP_QP_INIT_ATTR_INL_RECV | IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG |
			 IBV_EXP_QP_INIT_ATTR_RES_DOMAIN;
	uint32_t flags = attr->comp_mask & IBV_EXP_QP_INIT_ATTR_CREATE_FLAGS ?
			 attr->exp_create_flags & ~IBV_EXP_QP_CREATE_ATOMIC_BE_REPLY : 0;
	uint32_t room = rxe_like_exp_operand_room(context, attr);
	struct ibv_qp_init_attr_ex plain;
	struct ibv_qp *qp;

	if (rxe_like_exp_lacks(context, RXE_LIKE_ARG_DC, attr->qp_type == IBV_EXP_QPT_DC_INI) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_COMP_MASK, attr->comp_mask & ~known) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_EXP_CREATE_FLAGS, flags))
		return NULL;
	memset(&plain, 0, sizeof(plain));
	memcpy(&plain, attr, offsetof(struct ibv_exp_qp_init_attr, exp_create_flags));
	plain.comp_mask &= domains;
	if (plain.cap.max_inline_data < room)
		plain.cap.max_inline_data = room;
	qp = ibv_create_qp_ex(context, &plain);
	if (!qp)
		return NULL;
	attr->cap = plain.cap;
	attr->max_inl_recv = 0;
	return qp;
}

enum ibv_exp_qp_attr_mask {
	IBV_EXP_QP_STATE		= IBV_QP_STATE,
	IBV_EXP_QP_CUR_STATE		= IBV_QP_CUR_STATE,
	IBV_EXP_QP_EN_SQD_ASYNC_NOTIFY	= IBV_QP_EN_SQD_ASYNC_NOTIFY,
	IBV_EXP_QP_ACCESS_FLAGS		= IBV_QP_ACCESS_FLAGS,
	IBV_EXP_QP_PKEY_INDEX		= IBV_QP_PKEY_INDEX,
	IBV_EXP_QP_PORT			= IBV_QP_PORT,
	IBV_EXP_QP_QKEY			= IBV_QP_QKEY,
	IBV_EXP_QP_AV			= IBV_QP_AV,
	IBV_EXP_QP_PATH_MTU		= IBV_QP_PATH_MTU,
	IBV_EXP_QP_TIMEOUT		= IBV_QP_TIMEOUT,
	IBV_EXP_QP_RETRY_CNT		= IBV_QP_RETRY_CNT,
	IBV_EXP_QP_RNR_RETRY		= IBV_QP_RNR_RETRY,
	IBV_EXP_QP_RQ_PSN		= IBV_QP_RQ_PSN,
	IBV_EXP_QP_MAX_QP_RD_ATOMIC	= IBV_QP_MAX_QP_RD_ATOMIC,
	IBV_EXP_QP_ALT_PATH		= IBV_QP_ALT_PATH,
	IBV_EXP_QP_MIN_RNR_TIMER	= IBV_QP_MIN_RNR_TIMER,
	IBV_EXP_QP_SQ_PSN		= IBV_QP_SQ_PSN,
	IBV_EXP_QP_MAX_DEST_RD_ATOMIC	= IBV_QP_MAX_DEST_RD_ATOMIC,
	IBV_EXP_QP_PATH_MIG_STATE	= IBV_QP_PATH_MIG_STATE,
	IBV_EXP_QP_CAP			= IBV_QP_CAP,
	IBV_EXP_QP_DEST_QPN		= IBV_QP_DEST_QPN,
	IBV_EXP_QP_RATE_LIMIT		= IBV_QP_RATE_LIMIT,
	/* These are refused. */
	IBV_EXP_QP_DC_KEY		= IBV_EXP_START_FLAG << 22,
	IBV_EXP_QP_OOO_RW_DATA_PLACEMENT = IBV_EXP_START_FLAG << 24,
};

struct ibv_exp_qp_attr {
	/* These have the layout of struct ibv_qp_attr. */
	enum ibv_qp_state qp_state, cur_qp_state;
	enum ibv_mtu path_mtu;
	enum ibv_mig_state path_mig_state;
	uint32_t qkey, rq_psn, sq_psn, dest_qp_num;
	int qp_access_flags;
	struct ibv_qp_cap cap;
	struct ibv_ah_attr ah_attr, alt_ah_attr;
	uint16_t pkey_index, alt_pkey_index;
	uint8_t en_sqd_async_notify, sq_draining, max_rd_atomic, max_dest_rd_atomic, min_rnr_timer;
	uint8_t port_num, timeout, retry_cnt, rnr_retry, alt_port_num, alt_timeout;
	uint32_t rate_limit;

	uint32_t comp_mask;
	uint64_t dct_key;
};

static inline int ibv_exp_modify_qp(struct ibv_qp *qp, struct ibv_exp_qp_attr *attr, uint64_t mask)
{
	struct ibv_qp_attr plain;

	if (rxe_like_exp_lacks(qp->context, RXE_LIKE_ARG_DC, !!(mask & IBV_EXP_QP_DC_KEY)) ||
	    rxe_like_exp_lacks(qp->context, RXE_LIKE_ARG_EXP_ATTR_MASK, mask ^ (uint32_t)mask))
		return EOPNOTSUPP;
	memset(&plain, 0, sizeof(plain));
	memcpy(&plain, attr, offsetof(struct ibv_exp_qp_attr, comp_mask));
	return ibv_modify_qp(qp, &plain, mask);
}

enum ibv_exp_srq_type {
	IBV_EXP_SRQT_BASIC		= IBV_SRQT_BASIC,
	IBV_EXP_SRQT_XRC		= IBV_SRQT_XRC,
	IBV_EXP_SRQT_TAG_MATCHING	= 32,		/* refused */
};

enum ibv_exp_create_srq_comp_mask {
	IBV_EXP_CREATE_SRQ_CQ		= 1 << 0,
	IBV_EXP_CREATE_SRQ_XRCD		= 1 << 1,
	/* These are refused. */
	IBV_EXP_CREATE_SRQ_TM		= 1 << 2,
	IBV_EXP_CREATE_SRQ_MP_WR	= 1 << 4,
};

struct ibv_exp_create_srq_attr {
	struct ibv_srq_init_attr base;
	enum ibv_exp_srq_type srq_type;
	struct ibv_pd *pd;
	uint32_t comp_mask;
	struct ibv_cq *cq;
	struct ibv_xrcd *xrcd;
	struct ibv_tm_cap tm_cap;
	struct {
		uint8_t log_num_of_strides, log_stride_size;
	} mp_wr;
};

static inline struct ibv_srq *ibv_exp_create_srq(struct ibv_context *context,
						 struct ibv_exp_create_srq_attr *attr)
{
	uint32_t unknown = attr->comp_mask & ~(IBV_EXP_CREATE_SRQ_CQ | IBV_EXP_CREATE_SRQ_XRCD);
	struct ibv_srq_init_attr_ex plain;
	struct ibv_srq *srq;

	if (rxe_like_exp_lacks(context, RXE_LIKE_ARG_SRQ_TYPE,
			       attr->srq_type > IBV_EXP_SRQT_XRC ? attr->srq_type : 0) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_COMP_MASK, unknown))
		return NULL;
	if (attr->srq_type == IBV_EXP_SRQT_BASIC)
		return ibv_create_srq(attr->pd, &attr->base);
	memset(&plain, 0, sizeof(plain));
	plain.srq_context = attr->base.srq_context;
	plain.attr = attr->base.attr;
	plain.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			  (attr->comp_mask & IBV_EXP_CREATE_SRQ_CQ ? IBV_SRQ_INIT_ATTR_CQ : 0) |
			  (attr->comp_mask & IBV_EXP_CREATE_SRQ_XRCD ? IBV_SRQ_INIT_ATTR_XRCD : 0);
	plain.srq_type = IBV_SRQT_XRC;
	plain.pd = attr->pd;
	plain.cq = attr->cq;
	plain.xrcd = attr->xrcd;
	srq = ibv_create_srq_ex(context, &plain);
	attr->base.attr = plain.attr;
	return srq;
}

struct ibv_exp_dct {
	struct ibv_context *context;
	uint32_t handle, dct_num;
	struct ibv_pd *pd;
	struct ibv_srq *srq;
	struct ibv_cq *cq;
};

struct ibv_exp_dct_init_attr {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	uint64_t dc_key;
	uint8_t port;
	uint32_t access_flags;
	uint8_t min_rnr_timer, tclass;
	uint32_t flow_label;
	enum ibv_mtu mtu;
	uint8_t pkey_index, gid_index, hop_limit;
	uint32_t inline_size, create_flags, comp_mask;
};

static inline struct ibv_exp_dct *ibv_exp_create_dct(struct ibv_context *context,
						     struct ibv_exp_dct_init_attr *attr)
{
	rxe_like_exp_lacks(context, RXE_LIKE_ARG_DC, 1);
	return NULL;
}

static inline int ibv_exp_destroy_dct(struct ibv_exp_dct *dct)
{
	errno = EOPNOTSUPP;
	return EOPNOTSUPP;
}
