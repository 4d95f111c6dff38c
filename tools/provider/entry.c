// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From an entry of the ring to a work completion. */
#include <endian.h>

#include "entry.h"

#define QPN_MASK	0xffffff

/* Older versions of <infiniband/verbs.h> lack these. */
#define IBV_WC_FLUSH		8
#define IBV_WC_ATOMIC_WRITE	9

struct meaning {
	bool known;
	uint8_t opcode;
	uint8_t wc_flags;
};

#define WITH_NONE	0
#define WITH_IMM	IBV_WC_WITH_IMM
#define WITH_INV	IBV_WC_WITH_INV
#define MEANING(opcode, user, kernel, with) \
	[RXE_LIKE_CQE_##opcode] = { true, IBV_WC_##user, WITH_##with },
#define STATUS_OF(name)	[RXE_LIKE_SYNDROME_##name] = IBV_WC_##name##_ERR,

static const struct meaning sends[256] = { RXE_LIKE_CQE_SEND_MEANINGS(MEANING) };
static const struct meaning receives[256] = { RXE_LIKE_CQE_RECV_MEANINGS(MEANING) };
static const uint8_t statuses[256] = { RXE_LIKE_SYNDROMES(STATUS_OF) };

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

/* Fills all of @wc but wr_id. */
void entry_decode(const struct rxe_like_cqe *cqe, struct ibv_wc *wc)
{
	bool is_send = entry_is_send(cqe);
	const struct meaning *meaning = &(is_send ? sends : receives)[cqe->opcode];

	*wc = (struct ibv_wc){ .qp_num = be32toh(cqe->my_qpn) };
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
