/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Part of verbs_exp.h: completion queues. */

struct ibv_exp_peer_buf;
struct ibv_exp_peer_direct_attr;

enum ibv_exp_cq_init_attr_mask {
	IBV_EXP_CQ_INIT_ATTR_FLAGS		= 1 << 0,
	IBV_EXP_CQ_INIT_ATTR_RES_DOMAIN		= 1 << 1,
	IBV_EXP_CQ_INIT_ATTR_PEER_DIRECT	= 1 << 2,	/* refused */
};

/* All of these are refused. */
enum ibv_exp_cq_create_flags {
	IBV_EXP_CQ_CREATE_CROSS_CHANNEL		= 1 << 0,
	IBV_EXP_CQ_TIMESTAMP			= 1 << 1,
	IBV_EXP_CQ_TIMESTAMP_TO_SYS_TIME	= 1 << 2,
	IBV_EXP_CQ_COMPRESSED_CQE		= 1 << 3,
};

struct ibv_exp_cq_init_attr {
	uint32_t comp_mask, flags;
	struct ibv_exp_res_domain *res_domain;
	struct ibv_exp_peer_direct_attr *peer_direct_attrs;
};

static inline struct ibv_cq *ibv_exp_create_cq(struct ibv_context *context, int cqe,
					       void *cq_context, struct ibv_comp_channel *channel,
					       int comp_vector, struct ibv_exp_cq_init_attr *attr)
{
	uint32_t known = IBV_EXP_CQ_INIT_ATTR_FLAGS | IBV_EXP_CQ_INIT_ATTR_RES_DOMAIN;
	uint32_t given = attr ? attr->comp_mask : 0;
	uint32_t flags = given & IBV_EXP_CQ_INIT_ATTR_FLAGS ? attr->flags : 0;

	if (rxe_like_exp_lacks(context, RXE_LIKE_ARG_COMP_MASK, given & ~known) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_EXP_CQ_FLAGS, flags))
		return NULL;
	return ibv_create_cq(context, cqe, cq_context, channel, comp_vector);
}

enum ibv_exp_cq_attr_mask {
	IBV_EXP_CQ_MODERATION	= 1 << 0,
	IBV_EXP_CQ_CAP_FLAGS	= 1 << 1,
};

enum ibv_exp_cq_attr_comp_mask {
	IBV_EXP_CQ_ATTR_MODERATION	= 1 << 0,
	IBV_EXP_CQ_ATTR_CQ_CAP_FLAGS	= 1 << 1,
};

enum ibv_exp_cq_cap_flags {
	IBV_EXP_CQ_IGNORE_OVERRUN = 1,		/* refused: a CQ is created with that, or without */
};

struct ibv_exp_cq_attr {
	uint32_t comp_mask;
	struct ibv_moderate_cq moderation;
	uint32_t cq_cap_flags;
};

static inline int ibv_exp_modify_cq(struct ibv_cq *cq, struct ibv_exp_cq_attr *attr, int mask)
{
	struct ibv_modify_cq_attr plain = { IBV_CQ_ATTR_MODERATE, attr->moderation };
	uint32_t unknown = mask & ~(IBV_EXP_CQ_MODERATION | IBV_EXP_CQ_CAP_FLAGS);
	uint32_t flags = mask & IBV_EXP_CQ_CAP_FLAGS ? attr->cq_cap_flags : 0;

	if (rxe_like_exp_lacks(cq->context, RXE_LIKE_ARG_EXP_ATTR_MASK, unknown) ||
	    rxe_like_exp_lacks(cq->context, RXE_LIKE_ARG_EXP_CQ_FLAGS, flags))
		return EOPNOTSUPP;
	return mask & IBV_EXP_CQ_MODERATION ? ibv_modify_cq(cq, &plain) : 0;
}

/* A masked atomic completes with the plain one's opcode. */
enum ibv_exp_wc_opcode {
	IBV_EXP_WC_SEND			= IBV_WC_SEND,
	IBV_EXP_WC_RDMA_WRITE		= IBV_WC_RDMA_WRITE,
	IBV_EXP_WC_RDMA_READ		= IBV_WC_RDMA_READ,
	IBV_EXP_WC_COMP_SWAP		= IBV_WC_COMP_SWAP,
	IBV_EXP_WC_FETCH_ADD		= IBV_WC_FETCH_ADD,
	IBV_EXP_WC_BIND_MW		= IBV_WC_BIND_MW,
	IBV_EXP_WC_LOCAL_INV		= IBV_WC_LOCAL_INV,
	IBV_EXP_WC_MASKED_COMP_SWAP	= 9,
	IBV_EXP_WC_MASKED_FETCH_ADD	= 10,
	IBV_EXP_WC_RECV			= IBV_WC_RECV,
	IBV_EXP_WC_RECV_RDMA_WITH_IMM	= IBV_WC_RECV_RDMA_WITH_IMM,
};

enum ibv_exp_wc_flags {
	IBV_EXP_WC_GRH			= IBV_WC_GRH,
	IBV_EXP_WC_WITH_IMM		= IBV_WC_WITH_IMM,
	IBV_EXP_WC_WITH_INV		= IBV_WC_WITH_INV,
	IBV_EXP_WC_WITH_TIMESTAMP	= IBV_EXP_START_FLAG << 6,	/* never set */
};

struct ibv_exp_wc {
	/* These have the layout of struct ibv_wc. */
	uint64_t wr_id;
	enum ibv_wc_status status;
	enum ibv_exp_wc_opcode exp_opcode;
	uint32_t vendor_err, byte_len, imm_data, qp_num, src_qp;
	int reserved;
	uint16_t pkey_index, slid;
	uint8_t sl, dlid_path_bits;

	uint64_t timestamp, exp_wc_flags;
};

/* @wc_size is the distance from one element of @wc to the next. */
static inline int ibv_exp_poll_cq(struct ibv_cq *cq, int num_entries, struct ibv_exp_wc *wc,
				  uint32_t wc_size)
{
	struct ibv_wc plain;
	int polled, ret = 0;

	for (polled = 0; polled < num_entries; polled++) {
		ret = ibv_poll_cq(cq, 1, &plain);
		if (ret <= 0)
			break;
		memcpy(wc, &plain, sizeof(plain));
		wc->timestamp = 0;
		wc->exp_wc_flags = plain.wc_flags;
		wc = (struct ibv_exp_wc *)((char *)wc + wc_size);
	}
	return polled ? polled : ret;
}
