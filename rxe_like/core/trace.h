/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rxe_like

#if !defined(RL_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RL_CORE_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "core/why.h"
#include "wire/packet.h"

#define RL_REASON_SYMBOL(number, id, name) { number, name },
#define rl_show_reason(reason) \
	__print_symbolic(reason, RXE_LIKE_REASONS(RL_REASON_SYMBOL) { 0, "none" })

#define RL_TRACE_NAME_LEN 16
#define rl_trace_name(ibdev) strscpy(__entry->dev, dev_name(&(ibdev)->dev), RL_TRACE_NAME_LEN)

#define rl_trace_responder(ibdev, qp, pkt) ({				\
	rl_trace_name(ibdev);						\
	memcpy(__entry->peer, &(qp)->peer, sizeof(__entry->peer));	\
	__entry->qpn = (qp)->qpn;					\
	__entry->peer_qpn = (qp)->peer_qpn;				\
	__entry->psn = (pkt)->psn;					\
})

TRACE_EVENT(rxe_like_post,
	    TP_PROTO(struct ib_device *ibdev, u32 qpn, u64 wr_id, u32 opcode, u32 length),
	    TP_ARGS(ibdev, qpn, wr_id, opcode, length),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __field(u64, wr_id)
			     __field(u32, qpn)
			     __field(u32, opcode)
			     __field(u32, length)),
	    TP_fast_assign(rl_trace_name(ibdev);
			   __entry->wr_id = wr_id;
			   __entry->qpn = qpn;
			   __entry->opcode = opcode;
			   __entry->length = length;),
	    TP_printk("dev=%s qpn=%u wr_id=0x%llx opcode=%u length=%u", __entry->dev,
		      __entry->qpn, __entry->wr_id, __entry->opcode, __entry->length)
);

TRACE_EVENT(rxe_like_packet,
	    TP_PROTO(struct ib_device *ibdev, u32 qpn, const struct rl_packet *pkt, bool sent),
	    TP_ARGS(ibdev, qpn, pkt, sent),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __field(u32, qpn)
			     __field(u32, psn)
			     __field(u32, payload)
			     __field(u8, opcode)
			     __field(bool, sent)),
	    TP_fast_assign(rl_trace_name(ibdev);
			   __entry->qpn = qpn;
			   __entry->psn = pkt->psn;
			   __entry->payload = pkt->payload_len;
			   __entry->opcode = pkt->opcode;
			   __entry->sent = sent;),
	    TP_printk("dev=%s qpn=%u %s opcode=0x%02x psn=%u payload=%u", __entry->dev,
		      __entry->qpn, __entry->sent ? "tx" : "rx", __entry->opcode, __entry->psn,
		      __entry->payload)
);

/* The responder has placed a packet at @offset in the write that @reth describes. */
TRACE_EVENT(rxe_like_write,
	    TP_PROTO(struct ib_device *ibdev, const struct rl_subject *qp,
		     const struct rl_packet *pkt, const struct rxe_sge *reth, u32 offset),
	    TP_ARGS(ibdev, qp, pkt, reth, offset),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __array(u8, peer, sizeof(struct in6_addr))
			     __field(u64, address)
			     __field(u32, qpn)
			     __field(u32, peer_qpn)
			     __field(u32, rkey)
			     __field(u32, psn)
			     __field(u32, length)),
	    TP_fast_assign(rl_trace_responder(ibdev, qp, pkt);
			   __entry->address = reth->addr + offset;
			   __entry->rkey = reth->lkey;
			   __entry->length = pkt->payload_len;),
	    TP_printk("dev=%s qpn=%u peer=%pI6c peer_qpn=%u psn=%u address=0x%llx rkey=0x%x length=%u",
		      __entry->dev, __entry->qpn, __entry->peer, __entry->peer_qpn, __entry->psn,
		      __entry->address, __entry->rkey, __entry->length)
);

/* An atomic of several words has one event for each. */
TRACE_EVENT(rxe_like_atomic,
	    TP_PROTO(struct ib_device *ibdev, const struct rl_subject *qp,
		     const struct rl_packet *pkt, const struct rl_change *change, u32 word),
	    TP_ARGS(ibdev, qp, pkt, change, word),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __array(u8, peer, sizeof(struct in6_addr))
			     __field(u64, address)
			     __field(u64, compare_add)
			     __field(u64, compare_add_mask)
			     __field(u64, swap)
			     __field(u64, swap_mask)
			     __field(u64, old)
			     __field(u64, new)
			     __field(u32, qpn)
			     __field(u32, peer_qpn)
			     __field(u32, rkey)
			     __field(u32, psn)
			     __field(u8, opcode)
			     __field(u8, width)),
	    TP_fast_assign(rl_trace_responder(ibdev, qp, pkt);
			   __entry->address = pkt->va + word * sizeof(u64);
			   __entry->width = rl_packet_width(pkt);
			   __entry->compare_add = pkt->atomic[word].compare_add;
			   __entry->compare_add_mask = pkt->atomic[word].compare_add_mask;
			   __entry->swap = pkt->atomic[word].swap;
			   __entry->swap_mask = pkt->atomic[word].swap_mask;
			   __entry->old = change->old[word];
			   __entry->new = change->new[word];
			   __entry->rkey = pkt->rkey;
			   __entry->opcode = pkt->opcode;),
	    TP_printk("dev=%s qpn=%u peer=%pI6c peer_qpn=%u psn=%u address=0x%llx rkey=0x%x opcode=0x%02x compare_add=0x%llx compare_add_mask=0x%llx swap=0x%llx swap_mask=0x%llx old=0x%llx new=0x%llx width=%u",
		      __entry->dev, __entry->qpn, __entry->peer, __entry->peer_qpn, __entry->psn,
		      __entry->address, __entry->rkey, __entry->opcode, __entry->compare_add,
		      __entry->compare_add_mask, __entry->swap, __entry->swap_mask, __entry->old,
		      __entry->new, __entry->width)
);

TRACE_EVENT(rxe_like_completion,
	    TP_PROTO(struct ib_device *ibdev, u32 qpn, u64 wr_id, bool send, u8 status, u8 reason),
	    TP_ARGS(ibdev, qpn, wr_id, send, status, reason),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __field(u64, wr_id)
			     __field(u32, qpn)
			     __field(bool, send)
			     __field(u8, status)
			     __field(u8, reason)),
	    TP_fast_assign(rl_trace_name(ibdev);
			   __entry->wr_id = wr_id;
			   __entry->qpn = qpn;
			   __entry->send = send;
			   __entry->status = status;
			   __entry->reason = reason;),
	    TP_printk("dev=%s qpn=%u %s wr_id=0x%llx status=%u reason=%s", __entry->dev,
		      __entry->qpn, __entry->send ? "send" : "recv", __entry->wr_id,
		      __entry->status, rl_show_reason(__entry->reason))
);

#define rl_show_qp_state(state)								\
	__print_symbolic(state, { 0, "RESET" }, { 1, "INIT" }, { 2, "RTR" }, { 3, "RTS" },	\
			 { 4, "SQD" }, { 5, "SQE" }, { 6, "ERR" })

TRACE_EVENT(rxe_like_qp_state,
	    TP_PROTO(struct ib_device *ibdev, u32 qpn, u8 from, u8 to),
	    TP_ARGS(ibdev, qpn, from, to),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __field(u32, qpn)
			     __field(u8, from)
			     __field(u8, to)),
	    TP_fast_assign(rl_trace_name(ibdev);
			   __entry->qpn = qpn;
			   __entry->from = from;
			   __entry->to = to;),
	    TP_printk("dev=%s qpn=%u %s -> %s", __entry->dev, __entry->qpn,
		      rl_show_qp_state(__entry->from), rl_show_qp_state(__entry->to))
);

TRACE_EVENT(rxe_like_reason,
	    TP_PROTO(struct ib_device *ibdev, u32 qpn, const struct rl_why *why),
	    TP_ARGS(ibdev, qpn, why),
	    TP_STRUCT__entry(__array(char, dev, RL_TRACE_NAME_LEN)
			     __array(u64, value, RXE_LIKE_REASON_VALUES)
			     __field(u32, qpn)
			     __field(u8, reason)),
	    TP_fast_assign(rl_trace_name(ibdev);
			   memcpy(__entry->value, why->value, sizeof(why->value));
			   __entry->qpn = qpn;
			   __entry->reason = why->reason;),
	    TP_printk("dev=%s qpn=%u reason=%s values=%s", __entry->dev, __entry->qpn,
		      rl_show_reason(__entry->reason),
		      __print_array(__entry->value, RXE_LIKE_REASON_VALUES, sizeof(u64)))
);

#endif /* RL_CORE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
