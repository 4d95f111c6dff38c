// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>

#include "entry.h"

#define QPN_MASK	0xffffff
#define WC_FLUSH	8	/* IBV_WC_FLUSH, from rdma-core 45 */

struct meaning {
	bool known;
	uint8_t value;		/* an opcode or a status */
	uint8_t wc_flags;
};

static const struct meaning sends[256] = {
	[RXE_LIKE_CQE_SEND_INV]		= { true, IBV_WC_SEND, 0 },
	[RXE_LIKE_CQE_WRITE]		= { true, IBV_WC_RDMA_WRITE, 0 },
	[RXE_LIKE_CQE_WRITE_IMM]	= { true, IBV_WC_RDMA_WRITE, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_SEND]		= { true, IBV_WC_SEND, 0 },
	[RXE_LIKE_CQE_SEND_IMM]		= { true, IBV_WC_SEND, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_READ]		= { true, IBV_WC_RDMA_READ, 0 },
	[RXE_LIKE_CQE_CMP_SWP]		= { true, IBV_WC_COMP_SWAP, 0 },
	[RXE_LIKE_CQE_FETCH_ADD]	= { true, IBV_WC_FETCH_ADD, 0 },
	[RXE_LIKE_CQE_MASKED_CMP_SWP]	= { true, IBV_WC_COMP_SWAP, 0 },
	[RXE_LIKE_CQE_MASKED_FETCH_ADD]	= { true, IBV_WC_FETCH_ADD, 0 },
	[RXE_LIKE_CQE_BIND_MW]		= { true, IBV_WC_BIND_MW, 0 },
	[RXE_LIKE_CQE_LOCAL_INV]	= { true, IBV_WC_LOCAL_INV, 0 },
	[RXE_LIKE_CQE_FLUSH]		= { true, WC_FLUSH, 0 },
	[RXE_LIKE_CQE_ATOMIC_WRITE]	= { true, IBV_WC_ATOMIC_WRITE, 0 },
};

static const struct meaning receives[256] = {
	[RXE_LIKE_CQE_RECV_LAST]	   = { true, IBV_WC_RECV, 0 },
	[RXE_LIKE_CQE_RECV_LAST_IMM]	   = { true, IBV_WC_RECV, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_RECV_ONLY]	   = { true, IBV_WC_RECV, 0 },
	[RXE_LIKE_CQE_RECV_ONLY_IMM]	   = { true, IBV_WC_RECV, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_RECV_WRITE_LAST_IMM] = { true, IBV_WC_RECV_RDMA_WITH_IMM, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_RECV_WRITE_ONLY_IMM] = { true, IBV_WC_RECV_RDMA_WITH_IMM, IBV_WC_WITH_IMM },
	[RXE_LIKE_CQE_RECV_LAST_INV]	   = { true, IBV_WC_RECV, IBV_WC_WITH_INV },
	[RXE_LIKE_CQE_RECV_ONLY_INV]	   = { true, IBV_WC_RECV, IBV_WC_WITH_INV },
};

#define SYNDROME(name) [RXE_LIKE_SYNDROME_##name] = { true, IBV_WC_##name##_ERR, 0 }

static const struct meaning syndromes[256] = {
	SYNDROME(LOC_LEN), SYNDROME(LOC_QP_OP), SYNDROME(LOC_EEC_OP), SYNDROME(LOC_PROT),
	SYNDROME(WR_FLUSH), SYNDROME(MW_BIND), SYNDROME(BAD_RESP), SYNDROME(LOC_ACCESS),
	SYNDROME(REM_INV_REQ), SYNDROME(REM_ACCESS), SYNDROME(REM_OP), SYNDROME(RETRY_EXC),
	SYNDROME(RNR_RETRY_EXC), SYNDROME(LOC_RDD_VIOL), SYNDROME(REM_INV_RD_REQ),
	SYNDROME(REM_ABORT), SYNDROME(INV_EECN), SYNDROME(INV_EEC_STATE),
};

static void decode_error(const struct rxe_like_err_cqe *cqe, struct ibv_wc *wc)
{
	const struct meaning *meaning = &syndromes[cqe->syndrome];

	wc->status = meaning->known ? meaning->value : IBV_WC_GENERAL_ERR;
	wc->vendor_err = cqe->vendor_err;
}

static void decode_receive(const struct rxe_like_cqe *cqe, struct ibv_wc *wc)
{
	if (wc->wc_flags & IBV_WC_WITH_INV)
		wc->invalidated_rkey = be32toh(cqe->imm_etype_pkey_eec);
	else if (wc->wc_flags & IBV_WC_WITH_IMM)
		wc->imm_data = cqe->imm_etype_pkey_eec;
	if (cqe->g_mlpath & RXE_LIKE_CQE_GRH)
		wc->wc_flags |= IBV_WC_GRH;
	wc->src_qp = be32toh(cqe->rqpn) & QPN_MASK;
	wc->sl = cqe->sl_ipok >> RXE_LIKE_CQE_SL_SHIFT;
}

void entry_decode(const struct rxe_like_cqe *cqe, uint64_t wr_id, struct ibv_wc *wc)
{
	bool is_send = entry_is_send(cqe);
	const struct meaning *meaning = &(is_send ? sends : receives)[cqe->opcode];

	*wc = (struct ibv_wc){ .wr_id = wr_id, .qp_num = be32toh(cqe->my_qpn) };
	if (cqe->opcode >= RXE_LIKE_CQE_RECV_ERROR) {
		decode_error((const struct rxe_like_err_cqe *)cqe, wc);
		return;
	}

	wc->status = meaning->known ? IBV_WC_SUCCESS : IBV_WC_GENERAL_ERR;
	wc->opcode = meaning->value;
	wc->wc_flags = meaning->wc_flags;
	wc->byte_len = be32toh(cqe->byte_cnt);
	if (!is_send)
		decode_receive(cqe, wc);
}
