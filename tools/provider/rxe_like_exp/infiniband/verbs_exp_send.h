/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Part of verbs_exp.h: ibv_exp_post_send(). */

enum ibv_exp_wr_opcode {
	IBV_EXP_WR_RDMA_WRITE			= IBV_WR_RDMA_WRITE,
	IBV_EXP_WR_RDMA_WRITE_WITH_IMM		= IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_EXP_WR_SEND				= IBV_WR_SEND,
	IBV_EXP_WR_SEND_WITH_IMM		= IBV_WR_SEND_WITH_IMM,
	IBV_EXP_WR_RDMA_READ			= IBV_WR_RDMA_READ,
	IBV_EXP_WR_ATOMIC_CMP_AND_SWP		= IBV_WR_ATOMIC_CMP_AND_SWP,
	IBV_EXP_WR_ATOMIC_FETCH_AND_ADD		= IBV_WR_ATOMIC_FETCH_AND_ADD,
	IBV_EXP_WR_LOCAL_INV			= IBV_WR_LOCAL_INV,
	IBV_EXP_WR_BIND_MW			= IBV_WR_BIND_MW,
	IBV_EXP_WR_SEND_WITH_INV		= IBV_WR_SEND_WITH_INV,
	IBV_EXP_WR_EXT_MASKED_ATOMIC_CMP_AND_SWP = 99,
	IBV_EXP_WR_EXT_MASKED_ATOMIC_FETCH_AND_ADD,
	/* These are refused. */
	IBV_EXP_WR_SEND_ENABLE			= 96,
	IBV_EXP_WR_RECV_ENABLE,
	IBV_EXP_WR_CQE_WAIT,
	IBV_EXP_WR_NOP				= 101,
	IBV_EXP_WR_UMR_FILL,
	IBV_EXP_WR_UMR_INVALIDATE,
};

enum ibv_exp_send_flags {
	IBV_EXP_SEND_FENCE		= IBV_SEND_FENCE,
	IBV_EXP_SEND_SIGNALED		= IBV_SEND_SIGNALED,
	IBV_EXP_SEND_SOLICITED		= IBV_SEND_SOLICITED,
	IBV_EXP_SEND_INLINE		= IBV_SEND_INLINE,
	IBV_EXP_SEND_EXT_ATOMIC_INLINE	= IBV_EXP_START_FLAG << 3,
};

/* Above 8 bytes, each member of these two holds the address of its operand. */
struct ibv_exp_cmp_swap {
	uint64_t compare_mask, compare_val, swap_val, swap_mask;
};

struct ibv_exp_fetch_add {
	uint64_t add_val, field_boundary;
};

struct ibv_exp_mw_bind_info {
	struct ibv_mr *mr;
	uint64_t addr, length, exp_mw_access_flags;
};

struct ibv_exp_send_wr {
	uint64_t wr_id;
	struct ibv_exp_send_wr *next;
	struct ibv_sge *sg_list;
	int num_sge;
	enum ibv_exp_wr_opcode exp_opcode;
	int reserved;
	union {
		uint32_t imm_data, invalidate_rkey;
	} ex;
	__typeof__(((struct ibv_send_wr *)0)->wr) wr;
	union {
		__typeof__(((struct ibv_send_wr *)0)->qp_type) qp_type;
		uint32_t xrc_remote_srq_num;
	};
	struct {
		struct ibv_ah *ah;
		uint64_t dct_access_key;
		uint32_t dct_number;
	} dc;
	struct {
		struct ibv_mw *mw;
		uint32_t rkey;
		struct ibv_exp_mw_bind_info bind_info;
	} bind_mw;
	uint64_t exp_send_flags;
	uint32_t comp_mask;
	union {
		struct {
			uint32_t log_arg_sz;
			uint64_t remote_addr;
			uint32_t rkey;
			union {
				struct {
					union {
						struct ibv_exp_cmp_swap cmp_swap;
						struct ibv_exp_fetch_add fetch_add;
					} op;
				} inline_data;
			} wr_data;
		} masked_atomics;
	} ext_op;
};

static inline void rxe_like_exp_operand(uint64_t *words, uint64_t given, uint32_t width)
{
	if (width > sizeof(given))
		memcpy(words, (const void *)(uintptr_t)given, width);
	else
		*words = given;
}

/* Like libmlx5, this takes the size of the result from log_arg_sz, and not from its SGE. */
static inline int rxe_like_exp_masked(struct ibv_qp *qp, const struct ibv_exp_send_wr *wr,
				      struct rxe_like_packed *packed, struct ibv_send_wr *plain)
{
	const __typeof__(wr->ext_op.masked_atomics) *masked = &wr->ext_op.masked_atomics;
	const struct ibv_exp_fetch_add *add = &masked->wr_data.inline_data.op.fetch_add;
	const struct ibv_exp_cmp_swap *swap = &masked->wr_data.inline_data.op.cmp_swap;
	uint32_t width = masked->log_arg_sz < 32 ? 1U << masked->log_arg_sz : 0;
	struct rxe_like_atomic op;

	if (!rxe_like_exp_is_ours(qp->context))
		return EOPNOTSUPP;
	if (!rxe_like_is_width(width))
		return rxe_like_exp_refuse(qp->context, qp, EINVAL, RXE_LIKE_ARG_LOG_ARG_SZ,
					   masked->log_arg_sz);
	if (!(wr->exp_send_flags & IBV_EXP_SEND_EXT_ATOMIC_INLINE))
		return rxe_like_exp_refuse(qp->context, qp, EINVAL, RXE_LIKE_ARG_EXP_SEND_FLAGS,
					   wr->exp_send_flags);
	if (wr->num_sge != 1)
		return rxe_like_exp_refuse(qp->context, qp, EINVAL, RXE_LIKE_ARG_NUM_SGE,
					   (uint32_t)wr->num_sge);

	memset(&op, 0, sizeof(op));
	op.remote_addr = masked->remote_addr;
	op.rkey = masked->rkey;
	op.result = *wr->sg_list;
	op.result.length = width;
	if (wr->exp_opcode == IBV_EXP_WR_EXT_MASKED_ATOMIC_FETCH_AND_ADD) {
		op.opcode = RXE_LIKE_WR_MASKED_FETCH_ADD;
		rxe_like_exp_operand(op.compare_add, add->add_val, width);
		rxe_like_exp_operand(op.compare_add_mask, add->field_boundary, width);
	} else {
		op.opcode = RXE_LIKE_WR_MASKED_CMP_SWP;
		rxe_like_exp_operand(op.compare_add, swap->compare_val, width);
		rxe_like_exp_operand(op.compare_add_mask, swap->compare_mask, width);
		rxe_like_exp_operand(op.swap, swap->swap_val, width);
		rxe_like_exp_operand(op.swap_mask, swap->swap_mask, width);
	}
	if (width & RXE_LIKE_EXP_BIG_ENDIAN_WIDTHS)
		plain->send_flags |= RXE_LIKE_SEND_BIG_ENDIAN;
	rxe_like_pack(&op, packed, plain);
	return 0;
}

/* Fills @plain with the request that does the same as @wr. Returns 0 or an errno value. */
static inline int rxe_like_exp_translate(struct ibv_qp *qp, const struct ibv_exp_send_wr *wr,
					 struct rxe_like_packed *packed, struct ibv_send_wr *plain)
{
	uint32_t flags = wr->exp_send_flags & (IBV_SEND_FENCE | IBV_SEND_SIGNALED |
					       IBV_SEND_SOLICITED | IBV_SEND_INLINE);

	plain->wr_id = wr->wr_id;
	plain->next = NULL;
	plain->sg_list = wr->sg_list;
	plain->num_sge = wr->num_sge;
	plain->send_flags = flags;
	plain->imm_data = wr->ex.imm_data;
	plain->wr = wr->wr;
	plain->qp_type = wr->qp_type;

	if (wr->exp_opcode == IBV_EXP_WR_EXT_MASKED_ATOMIC_CMP_AND_SWP ||
	    wr->exp_opcode == IBV_EXP_WR_EXT_MASKED_ATOMIC_FETCH_AND_ADD)
		return rxe_like_exp_masked(qp, wr, packed, plain);
	if ((uint32_t)wr->exp_opcode > IBV_EXP_WR_SEND_WITH_INV)
		return rxe_like_exp_refuse(qp->context, qp, EOPNOTSUPP, RXE_LIKE_ARG_EXP_OPCODE,
					   (uint32_t)wr->exp_opcode);
	plain->opcode = (enum ibv_wr_opcode)wr->exp_opcode;
	if (wr->exp_opcode == IBV_EXP_WR_BIND_MW) {
		const struct ibv_exp_mw_bind_info *given = &wr->bind_mw.bind_info;
		struct ibv_mw_bind_info info = {
			given->mr, given->addr, given->length,
			(unsigned int)given->exp_mw_access_flags,
		};

		plain->bind_mw.mw = wr->bind_mw.mw;
		plain->bind_mw.rkey = wr->bind_mw.rkey;
		plain->bind_mw.bind_info = info;
	}
	return 0;
}

/* A chain is translated on the stack, which may be a coroutine's, so many requests at a time. */
#define RXE_LIKE_EXP_CHAIN 16

static inline int ibv_exp_post_send(struct ibv_qp *qp, struct ibv_exp_send_wr *wr,
				    struct ibv_exp_send_wr **bad_wr)
{
	struct ibv_send_wr plain[RXE_LIKE_EXP_CHAIN], *bad;
	struct rxe_like_packed packed[RXE_LIKE_EXP_CHAIN];
	int err = 0;

	while (wr && !err) {
		struct ibv_exp_send_wr *first = wr;
		int count, refused;

		for (count = 0; wr && count < RXE_LIKE_EXP_CHAIN; count++, wr = wr->next) {
			err = rxe_like_exp_translate(qp, wr, &packed[count], &plain[count]);
			if (err)
				break;
			if (count)
				plain[count - 1].next = &plain[count];
		}
		bad = plain;
		/* Some versions of the stock provider negate their errors. */
		refused = count ? abs(ibv_post_send(qp, plain, &bad)) : 0;
		if (refused) {
			err = refused;
			for (wr = first; bad > plain; bad--)
				wr = wr->next;
		}
	}
	if (err && bad_wr)
		*bad_wr = wr;
	return err;
}
