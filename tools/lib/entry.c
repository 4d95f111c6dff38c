// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>

#include "entry.h"

#define QPN_MASK	0xffffff
#define WC_FLUSH	8	/* IBV_WC_FLUSH, from rdma-core 45 */

struct meaning {
	bool known;
	uint8_t opcode;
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

static const uint8_t statuses[256] = {
	[RXE_LIKE_SYNDROME_LOC_LEN]        = IBV_WC_LOC_LEN_ERR,
	[RXE_LIKE_SYNDROME_LOC_QP_OP]      = IBV_WC_LOC_QP_OP_ERR,
	[RXE_LIKE_SYNDROME_LOC_EEC_OP]     = IBV_WC_LOC_EEC_OP_ERR,
	[RXE_LIKE_SYNDROME_LOC_PROT]       = IBV_WC_LOC_PROT_ERR,
	[RXE_LIKE_SYNDROME_WR_FLUSH]       = IBV_WC_WR_FLUSH_ERR,
	[RXE_LIKE_SYNDROME_MW_BIND]        = IBV_WC_MW_BIND_ERR,
	[RXE_LIKE_SYNDROME_BAD_RESP]       = IBV_WC_BAD_RESP_ERR,
	[RXE_LIKE_SYNDROME_LOC_ACCESS]     = IBV_WC_LOC_ACCESS_ERR,
	[RXE_LIKE_SYNDROME_REM_INV_REQ]    = IBV_WC_REM_INV_REQ_ERR,
	[RXE_LIKE_SYNDROME_REM_ACCESS]     = IBV_WC_REM_ACCESS_ERR,
	[RXE_LIKE_SYNDROME_REM_OP]         = IBV_WC_REM_OP_ERR,
	[RXE_LIKE_SYNDROME_RETRY_EXC]      = IBV_WC_RETRY_EXC_ERR,
	[RXE_LIKE_SYNDROME_RNR_RETRY_EXC]  = IBV_WC_RNR_RETRY_EXC_ERR,
	[RXE_LIKE_SYNDROME_LOC_RDD_VIOL]   = IBV_WC_LOC_RDD_VIOL_ERR,
	[RXE_LIKE_SYNDROME_REM_INV_RD_REQ] = IBV_WC_REM_INV_RD_REQ_ERR,
	[RXE_LIKE_SYNDROME_REM_ABORT]      = IBV_WC_REM_ABORT_ERR,
	[RXE_LIKE_SYNDROME_INV_EECN]       = IBV_WC_INV_EECN_ERR,
	[RXE_LIKE_SYNDROME_INV_EEC_STATE]  = IBV_WC_INV_EEC_STATE_ERR,
};

static void decode_error(const struct rxe_like_err_cqe *cqe, struct ibv_wc *wc)
{
	wc->status = statuses[cqe->syndrome] ?: IBV_WC_GENERAL_ERR;
	wc->vendor_err = cqe->vendor_err;
	/* Not promised for an error, but programs do sort by it. */
	wc->opcode = cqe->opcode == RXE_LIKE_CQE_RECV_ERROR ? IBV_WC_RECV : IBV_WC_SEND;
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
	wc->opcode = meaning->opcode;
	wc->wc_flags = meaning->wc_flags;
	wc->byte_len = be32toh(cqe->byte_cnt);
	if (!is_send)
		decode_receive(cqe, wc);
}
