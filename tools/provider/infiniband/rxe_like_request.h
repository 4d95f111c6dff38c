/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What librxe_like shares with the experimental verbs, which link to nothing but libibverbs.
 * Programs include <infiniband/rxe_like.h> instead, and use only struct rxe_like_atomic.
 */
#ifndef INFINIBAND_RXE_LIKE_REQUEST_H
#define INFINIBAND_RXE_LIKE_REQUEST_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

#include "rxe_like_atomic.h"
#include "rxe_like_reason.h"

/* A masked atomic of any width. The first word of an operand is the least significant. */
struct rxe_like_atomic {
	enum rxe_like_wr_opcode opcode;
	uint32_t rkey;
	uint64_t remote_addr;
	struct ibv_sge result;		/* its length is the width: 4, 8, 16 or 32 */
	uint64_t compare_add[RXE_LIKE_MAX_WORDS], compare_add_mask[RXE_LIKE_MAX_WORDS];
	uint64_t swap[RXE_LIKE_MAX_WORDS], swap_mask[RXE_LIKE_MAX_WORDS];
};

/* The inline data of a masked atomic, and the SGE that points to it. */
struct rxe_like_packed {
	struct rxe_like_masked_operands first;
	struct rxe_like_operands further[RXE_LIKE_MAX_WORDS - 1];
	struct ibv_sge sge;
};

/*
 * Turns @wr, which has its wr_id and send_flags, into the request @op, whose width is valid.
 * Both this device's provider and the stock one pass that on to the device.
 */
static inline void rxe_like_pack(const struct rxe_like_atomic *op, struct rxe_like_packed *packed,
				 struct ibv_send_wr *wr)
{
	uint32_t width = op->result.length, i;
	uint64_t bits = rxe_like_word_mask(width);

	for (i = 0; i < rxe_like_words(width); i++) {
		struct rxe_like_operands word = {
			op->compare_add[i] & bits, op->compare_add_mask[i] & bits,
			op->swap[i] & bits, op->swap_mask[i] & bits,
		};

		memcpy(i ? (void *)&packed->further[i - 1] : &packed->first, &word, sizeof(word));
	}
	packed->first.result_addr = op->result.addr;
	packed->first.result_lkey = op->result.lkey;
	packed->first.rkey = op->rkey;
	packed->sge.addr = (uintptr_t)packed;
	packed->sge.length = rxe_like_masked_size(width);
	packed->sge.lkey = 0;

	wr->sg_list = &packed->sge;
	wr->num_sge = 1;
	wr->opcode = (enum ibv_wr_opcode)op->opcode;
	wr->send_flags |= IBV_SEND_INLINE | width << RXE_LIKE_SEND_WIDTH_SHIFT;
	wr->wr.rdma.remote_addr = op->remote_addr;
}

static inline int rxe_like_has_our_ids(const struct ibv_device_attr *attr)
{
	return attr->vendor_id == RXE_LIKE_VENDOR_ID && attr->vendor_part_id == RXE_LIKE_PART_ID;
}

/*
 * Tells an rxe_like device why a verb fails, for "rxe-like why". @qp may be NULL.
 * The device may drop the report.
 */
static inline void rxe_like_send_report(struct ibv_context *context, struct ibv_qp *qp,
					const struct rxe_like_report *report)
{
	uint64_t call[(sizeof(struct ib_uverbs_ioctl_hdr) + 2 * sizeof(struct ib_uverbs_attr)) / 8];
	struct ib_uverbs_ioctl_hdr hdr;
	struct ib_uverbs_attr attrs[2];

	memset(attrs, 0, sizeof(attrs));
	attrs[0].attr_id = RXE_LIKE_ATTR_REPORT;
	attrs[0].len = sizeof(*report);
	attrs[0].data = (uintptr_t)report;
	attrs[1].attr_id = RXE_LIKE_ATTR_QP;
	attrs[1].data = qp ? qp->handle : 0;

	memset(&hdr, 0, sizeof(hdr));
	hdr.num_attrs = qp ? 2 : 1;
	hdr.length = sizeof(hdr) + hdr.num_attrs * sizeof(*attrs);
	hdr.object_id = UVERBS_OBJECT_DEVICE;
	hdr.method_id = RXE_LIKE_METHOD_REPORT;
	hdr.driver_id = RDMA_DRIVER_RXE;

	memcpy(call, &hdr, sizeof(hdr));
	memcpy((char *)call + sizeof(hdr), attrs, sizeof(attrs));
	ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, call);
}

#endif /* INFINIBAND_RXE_LIKE_REQUEST_H */
