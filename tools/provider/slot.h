/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Filling the parts of a send queue's slot, for both styles of posting. The
 * functions that can refuse return 0 or an errno value.
 */
#ifndef SLOT_H
#define SLOT_H

#include "ah.h"
#include "qp.h"

/* The members of struct rxe_send_wr's union that older kernel headers lack. */
struct slot_datagram {
	uint32_t remote_qpn;
	uint32_t remote_qkey;
	uint32_t pkey_index;
	uint32_t ah_number;
};

static inline void slot_set_remote(struct rxe_send_wqe *slot, uint32_t rkey, uint64_t addr)
{
	slot->wr.wr.rdma.remote_addr = addr;
	slot->wr.wr.rdma.rkey = rkey;
}

/* As on a NIC, it is the responder that refuses a misaligned address. */
static inline void slot_set_atomic(struct rxe_send_wqe *slot, uint32_t rkey, uint64_t addr,
				   uint64_t compare_add, uint64_t swap)
{
	slot->wr.wr.atomic.remote_addr = addr;
	slot->wr.wr.atomic.compare_add = compare_add;
	slot->wr.wr.atomic.swap = swap;
	slot->wr.wr.atomic.rkey = rkey;
}

static inline int slot_set_address(struct qp *qp, struct rxe_send_wqe *slot, struct ibv_ah *ah,
				   uint32_t qpn, uint32_t qkey)
{
	if (unlikely(!ah))
		return qp_refuse(&qp->verbs.qp, EINVAL, WR_AH, 0);
	*(struct slot_datagram *)&slot->wr.wr =
		(struct slot_datagram){ qpn, qkey, 0, to_ah(ah)->number };
	return 0;
}

/* Without a region, the bind only takes the window's access away. */
static inline void slot_set_bind(struct rxe_send_wqe *slot, const struct ibv_mw *mw, uint32_t rkey,
				 const struct ibv_mw_bind_info *info)
{
	slot->wr.wr.mw.addr = info->addr;
	slot->wr.wr.mw.length = info->length;
	slot->wr.wr.mw.mr_lkey = info->mr ? info->mr->lkey : 0;
	slot->wr.wr.mw.mw_rkey = mw->rkey;
	slot->wr.wr.mw.rkey = rkey;
	slot->wr.wr.mw.access = info->mw_access_flags;
}

/* For a send or a receive. The device adds up the lengths itself. */
static inline void copy_sges(struct rxe_dma_info *dma, const struct ibv_sge *sges, uint32_t count)
{
	dma->num_sge = count;
	for (uint32_t i = 0; i < count; i++)
		dma->sge[i] = (struct rxe_sge){ sges[i].addr, sges[i].length, sges[i].lkey };
}

static inline int slot_check_sge_count(struct qp *qp, size_t count)
{
	if (unlikely(count > qp->sq.max_sge))
		return qp_refuse(&qp->verbs.qp, EINVAL, WR_SGE_COUNT, count, qp->sq.max_sge);
	return 0;
}

static inline int slot_check_inline(struct qp *qp, uint64_t length)
{
	if (unlikely(length > qp->max_inline))
		return qp_refuse(&qp->verbs.qp, EINVAL, WR_INLINE, length, qp->max_inline);
	return 0;
}

/* Returns the new end of the inline data. An empty piece may have no address. */
static inline uint8_t *append_inline(uint8_t *end, const void *data, size_t length)
{
	return length ? mempcpy(end, data, length) : end;
}

#endif /* SLOT_H */
