/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Why a packet was dropped, a request refused or a completion failed. The
 * number is the completion's vendor_err and never changes.
 */
#ifndef RXE_LIKE_REASON_H
#define RXE_LIKE_REASON_H

#define RXE_LIKE_REASON_VALUES 5

/* X(number, NAME, "name"), followed by the values that a record carries. */
#define RXE_LIKE_REASONS(X)									\
	/* Packets that no QP accepted */							\
	X(1, TRUNCATED, "truncated")		/* UDP payload length */			\
	X(2, BAD_ICRC, "bad_icrc")		/* found, computed */				\
	X(3, BAD_OPCODE, "bad_opcode")		/* BTH opcode */				\
	X(4, MALFORMED, "malformed")		/* BTH opcode, UDP payload length */		\
	X(5, BAD_PKEY, "bad_pkey")		/* P_Key */					\
	X(6, NO_QP, "no_qp")			/* destination QPN */				\
	X(7, QP_NOT_READY, "qp_not_ready")	/* QP state */					\
	X(8, WRONG_TRANSPORT, "wrong_transport") /* BTH opcode, QP type */			\
	X(9, WRONG_PEER, "wrong_peer")		/* the connected GID: high half, low half */	\
	X(10, BAD_QKEY, "bad_qkey")		/* found, expected */				\
	X(11, PORT_DOWN, "port_down")								\
	X(12, BAD_MAD, "bad_mad")		/* payload length */				\
	X(13, BACKLOG_FULL, "backlog_full")	/* enum rxe_like_backlog, its limit */		\
	/* Requests out of step */								\
	X(16, PSN_AHEAD, "psn_ahead")		/* found, expected */				\
	X(17, PSN_BEHIND, "psn_behind")		/* found, expected; it was never executed */	\
	X(18, RESULT_FORGOTTEN, "result_forgotten") /* PSN of a repeated read or atomic */	\
	X(19, NO_RECEIVE, "no_receive")		/* 1 if from an SRQ */				\
	/* Requests that the responder refused */						\
	X(32, OPCODE_SEQUENCE, "opcode_sequence") /* BTH opcode, 1 if inside a message */	\
	X(33, MTU_MISMATCH, "mtu_mismatch")	/* payload, path MTU */				\
	X(34, WRITE_LENGTH, "write_length")	/* bytes carried, bytes announced */		\
	X(35, RECEIVE_TOO_SMALL, "receive_too_small") /* bytes so far, size of the receive */	\
	X(36, QP_ACCESS, "qp_access")		/* access flags: needed, granted */		\
	X(37, TOO_MANY_READS, "too_many_reads")	/* max_dest_rd_atomic, the depth enforced */	\
	X(38, MISALIGNED, "misaligned")		/* address, width */				\
	X(39, UNSUPPORTED_REQUEST, "unsupported_request") /* BTH opcode */			\
	X(40, XRC_SRQ, "xrc_srq")		/* SRQ number, enum rxe_like_xrc_problem */	\
	/* Keys, local or remote */								\
	X(48, KEY_UNKNOWN, "key_unknown")	/* key */					\
	X(49, KEY_INVALID, "key_invalid")	/* key; invalidated, or never bound */		\
	X(50, KEY_OTHER_PD, "key_other_pd")	/* key */					\
	X(51, KEY_OTHER_QP, "key_other_qp")	/* key, the QPN that its window is bound to */	\
	X(52, KEY_ACCESS, "key_access")		/* key, access flags: needed, granted */	\
	X(53, KEY_RANGE, "key_range")		/* key, address, length, region start, size */	\
	X(54, KEY_PERMANENT, "key_permanent")	/* key, which cannot be invalidated */		\
	X(55, KEY_IN_USE, "key_in_use")		/* key; invalidate before binding again */	\
	X(56, PAGE_FAULT, "page_fault")		/* key, address, 1 for a write */		\
	/* Work requests */									\
	X(64, WR_OPCODE, "wr_opcode")		/* opcode, QP type */				\
	X(65, WR_SGE_COUNT, "wr_sge_count")	/* count, limit */				\
	X(66, WR_INLINE, "wr_inline")		/* length, limit */				\
	X(67, WR_LENGTH, "wr_length")		/* length, least, most */			\
	X(68, WR_AH, "wr_ah")			/* AH number */					\
	X(69, WR_TOO_EARLY, "wr_too_early")	/* QP state */					\
	X(70, WR_NO_READS, "wr_no_reads")	/* opcode; max_rd_atomic is 0 */		\
	X(71, WR_BIND, "wr_bind")		/* the window's key, its new key, access */	\
	X(72, FLUSHED, "flushed")		/* only ever a vendor_err */			\
	X(73, QUEUE_FULL, "queue_full")		/* enum rxe_like_queue, capacity */		\
	X(74, RECV_TOO_EARLY, "recv_too_early")							\
	X(75, RECV_NEEDS_SRQ, "recv_needs_srq")							\
	/* What the requester heard, or did not */						\
	X(80, RETRY_EXCEEDED, "retry_exceeded")	/* retry_cnt, timeout, PSN, 1 if NAKed */	\
	X(81, RNR_RETRY_EXCEEDED, "rnr_retry_exceeded") /* rnr_retry, PSN */			\
	X(82, PEER_INVALID_REQUEST, "peer_invalid_request") /* PSN, opcode */			\
	X(83, PEER_ACCESS, "peer_access")	/* PSN, opcode, rkey, address, length */	\
	X(84, PEER_OPERATION, "peer_operation")	/* PSN, opcode */				\
	X(85, BAD_RESPONSE, "bad_response")	/* BTH opcode, PSN, payload, path MTU */	\
	X(86, STRAY_RESPONSE, "stray_response")	/* PSN, the first PSN not yet sent */		\
	X(87, PEER_XRC_SRQ, "peer_xrc_srq")	/* PSN, opcode, SRQ number */			\
	/* The network and the device */							\
	X(96, NO_ROUTE, "no_route")		/* errno */					\
	X(97, ROUTE_MTU, "route_mtu")		/* IP packet length, the route's MTU */		\
	X(98, CQ_OVERRUN, "cq_overrun")		/* CQN, capacity */				\
	X(99, LIMIT, "limit")			/* enum rxe_like_limit, asked, allowed */	\
	X(100, QP_TRANSITION, "qp_transition")	/* from, to, masks: given, missing, surplus */	\
	X(101, INJECTED, "injected")		/* rule id, action, its argument, executed */	\
	X(102, NO_MEMORY, "no_memory")		/* bytes, or 0 if not known */			\
	/* What only a provider sees, and reports */						\
	X(112, SQ_UNSIGNALED, "sq_unsignaled")	/* depth */					\
	X(113, SQ_UNPOLLED, "sq_unpolled")	/* depth */					\
	X(114, NOT_GLOBAL, "not_global")							\
	X(115, GID_EMPTY, "gid_empty")		/* sgid_index */				\
	X(116, GID_FAMILY, "gid_family")	/* dgid, sgid: high, low; sgid_index */		\
	X(117, PEER_UNROUTABLE, "peer_unroutable") /* dgid: high, low; errno, sgid_index */	\
	X(118, NO_NEIGHBOUR, "no_neighbour")	/* dgid: high, low */				\
	X(119, NEEDS_LOCAL_WRITE, "needs_local_write") /* access */				\
	/* Signs of the stock provider's faults */						\
	X(120, STOCK_POLL_BUG, "stock_poll_bug") /* CQN */					\
	X(121, STOCK_EMPTY_REQUEST, "stock_empty_request") /* opcode, wr_id */			\
	/* Verbs that the device refused */							\
	X(128, OUT_OF_RANGE, "out_of_range")	/* argument, value, least, most */		\
	X(129, UNSUPPORTED, "unsupported")	/* argument, value */				\
	X(130, MEMLOCK, "memlock")		/* bytes: asked, pinned before, limit */	\
	X(131, BAD_MEMORY, "bad_memory")	/* address, enum rxe_like_memory, access */	\
	X(132, REGION_IN_USE, "region_in_use")	/* key, windows bound to it */			\
	X(133, NOT_ON_DEMAND, "not_on_demand")	/* key */					\
	X(134, RESIZE_TOO_SMALL, "resize_too_small") /* entries: asked, in the queue */		\
	X(136, SRQ_FAILED, "srq_failed")							\
	X(137, QP_DRAINING, "qp_draining")							\
	X(138, BAD_SOURCE_GID, "bad_source_gid") /* dgid: high, low; sgid_index, errno */	\
	X(139, JOIN_FAILED, "join_failed")	/* GID: high, low; errno, most attached */	\
	X(140, NOT_ATTACHED, "not_attached")	/* GID: high half, low half */			\
	X(141, PROVIDER_ABI, "provider_abi")	/* bytes: needed, given; errno */		\
	X(142, BAD_DMABUF, "bad_dmabuf")	/* fd, enum rxe_like_dmabuf_problem, errno */	\
	X(143, DOMAIN_IN_USE, "domain_in_use")	/* objects that use it */

#define RXE_LIKE_REASON_ENUM(number, id, name) RXE_LIKE_REASON_##id = number,

enum rxe_like_reason {
	RXE_LIKE_REASON_NONE,
	RXE_LIKE_REASONS(RXE_LIKE_REASON_ENUM)
	RXE_LIKE_REASON_END
};

/* X(NAME, "name"): the argument of a verb that a record is about. New ones go last. */
#define RXE_LIKE_ARGUMENTS(X)			\
	X(ACCESS, "access")			\
	X(ADVICE, "advice")			\
	X(ATTR_MASK, "attr_mask")		\
	X(COMP_VECTOR, "comp_vector")		\
	X(CQ_FLAGS, "cq_flags")			\
	X(CQE, "cqe")				\
	X(CREATE_FLAGS, "create_flags")		\
	X(CUR_QP_STATE, "cur_qp_state")		\
	X(DEST_QP_NUM, "dest_qp_num")		\
	X(DMAH, "dmah")				\
	X(LENGTH, "length")			\
	X(MAX_NUM_SG, "max_num_sg")		\
	X(MAX_WR, "max_wr")			\
	X(MIN_RNR_TIMER, "min_rnr_timer")	\
	X(MMAP_OFFSET, "mmap_offset")		\
	X(MODIFY_MASK, "modify_mask")		\
	X(MR_PAGE_SIZE, "mr_page_size")		\
	X(MR_TYPE, "mr_type")			\
	X(PATH_MIG_STATE, "path_mig_state")	\
	X(PATH_MTU, "path_mtu")			\
	X(PKEY_INDEX, "pkey_index")		\
	X(PORT_NUM, "port_num")			\
	X(QP_STATE, "qp_state")			\
	X(QP_TYPE, "qp_type")			\
	X(RECV_CQ, "recv_cq")			\
	X(RETRY_CNT, "retry_cnt")		\
	X(RNR_RETRY, "rnr_retry")		\
	X(RWQ_IND_TBL, "rwq_ind_tbl")		\
	X(SEND_CQ, "send_cq")			\
	X(SG_OFFSET, "sg_offset")		\
	X(SRQ_ATTR_MASK, "srq_attr_mask")	\
	X(SRQ_LIMIT, "srq_limit")		\
	X(SRQ_TYPE, "srq_type")			\
	X(TIMEOUT, "timeout")			\
	X(WR_LIST, "wr_list")			\
	X(COMP_MASK, "comp_mask")		\
	X(OPCODE, "opcode")			\
	X(SEND_OPS_FLAGS, "send_ops_flags")	\
	X(WC_FLAGS, "wc_flags")			\
	X(BUFFER_ADDR, "buffer_addr")		\
	X(BUFFER_SIZE, "buffer_size")		\
	X(DM_OFFSET, "dm_offset")		\
	X(HANDLE, "handle")			\
	X(IOVA, "iova")				\
	X(LOG_ALIGN_REQ, "log_align_req")	\
	X(MAX_BURST_SZ, "max_burst_sz")		\
	X(OFFSET, "offset")			\
	X(PD, "pd")				\
	X(QP_NUM, "qp_num")			\
	X(RATE_LIMIT, "rate_limit")		\
	X(REMOTE_SRQN, "remote_srqn")		\
	X(SRQ, "srq")				\
	X(XRCD, "xrcd")				\
	X(DC, "dc_transport")			\
	X(EXP_ACCESS, "exp_access")		\
	X(EXP_ATTR_MASK, "exp_attr_mask")	\
	X(EXP_CQ_FLAGS, "exp_cq_flags")		\
	X(EXP_CREATE_FLAGS, "exp_create_flags")	\
	X(EXP_OPCODE, "exp_opcode")		\
	X(EXP_SEND_FLAGS, "exp_send_flags")	\
	X(LOG_ARG_SZ, "log_arg_sz")		\
	X(NUM_SGE, "num_sge")

#define RXE_LIKE_ARGUMENT_ENUM(id, name) RXE_LIKE_ARG_##id,

enum rxe_like_argument {
	RXE_LIKE_ARGUMENTS(RXE_LIKE_ARGUMENT_ENUM)
};

/* What is wrong with memory that cannot be registered. */
enum rxe_like_memory {
	RXE_LIKE_MEMORY_UNMAPPED,
	RXE_LIKE_MEMORY_READ_ONLY,
	RXE_LIKE_MEMORY_UNREADABLE,
	RXE_LIKE_MEMORY_UNPINNABLE,	/* such as a shared mapping of a file on disk */
	RXE_LIKE_MEMORY_TOO_LONG,	/* the range runs past the end of the address space */
	RXE_LIKE_MEMORY_FOREIGN,	/* it is another process's, which shares the context */
};

/* Why a dma-buf cannot be registered. */
enum rxe_like_dmabuf_problem {
	RXE_LIKE_DMABUF_NOT_ONE,	/* the file descriptor is something else */
	RXE_LIKE_DMABUF_READ_ONLY,
	RXE_LIKE_DMABUF_NO_PIN,		/* the exporter would not hold it in place */
	RXE_LIKE_DMABUF_NO_MAP,		/* the exporter would not map it for the CPU */
	RXE_LIKE_DMABUF_IO_MEMORY,
	RXE_LIKE_DMABUF_BAD_MAP,	/* the exporter maps the wrong pages */
	RXE_LIKE_DMABUF_NO_ACCESS,	/* the exporter refused to begin CPU access */
};

/* What is wrong with the SRQ number of an XRC request. */
enum rxe_like_xrc_problem {
	RXE_LIKE_XRC_NO_SRQ,
	RXE_LIKE_XRC_OTHER_DOMAIN,
	RXE_LIKE_XRC_CHANGED,		/* in the middle of a message */
};

/* The queues to which work requests are posted. */
enum rxe_like_queue {
	RXE_LIKE_QUEUE_RECV,
	RXE_LIKE_QUEUE_SRQ,
	RXE_LIKE_QUEUE_SEND,
};

/* The queues in which the device keeps packets. */
enum rxe_like_backlog {
	RXE_LIKE_BACKLOG_PAGE_FAULT,	/* they wait for a page fault */
	RXE_LIKE_BACKLOG_DELAY,		/* a fault rule delays them */
	RXE_LIKE_BACKLOG_CPU,		/* they wait for this CPU */
	RXE_LIKE_BACKLOG_MULTICAST,	/* they wait to be copied to a large group */
};

#endif /* RXE_LIKE_REASON_H */
