/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The generic netlink family. Every request but DEV_GET and UNCHECKED_GET names a
 * device with RXE_LIKE_A_DEV; refusals come with an extended ACK. Changes need
 * CAP_NET_ADMIN over the namespace of the device's netdev. Without it, dumps
 * leave out other users' QPs and records. A watch covers other users' memory
 * only if its sender has CAP_SYS_PTRACE as well.
 */
#ifndef RXE_LIKE_NETLINK_H
#define RXE_LIKE_NETLINK_H

#define RXE_LIKE_GENL_NAME	"rxe_like"
#define RXE_LIKE_GENL_VERSION	1
#define RXE_LIKE_PROFILE_MAX	16	/* with the NUL */
#define RXE_LIKE_MAX_RULES	64
#define RXE_LIKE_MAX_DELAY_US	60000000
#define RXE_LIKE_PPB		1000000000
#define RXE_LIKE_MAX_WATCHES	8	/* for each user */
#define RXE_LIKE_WATCH_RECORDS	8192	/* that a watch keeps until they are read */

enum rxe_like_cmd {
	RXE_LIKE_CMD_UNSPEC,
	RXE_LIKE_CMD_DEV_GET,		/* dump: all, or the one for a DEV or an IFINDEX */
	RXE_LIKE_CMD_DEV_SET,		/* applies all its attributes, or none */
	RXE_LIKE_CMD_QP_GET,		/* dump */
	RXE_LIKE_CMD_FAULT_ADD,		/* replies with RULE_ID */
	RXE_LIKE_CMD_FAULT_GET,		/* dump */
	RXE_LIKE_CMD_FAULT_CLEAR,	/* one RULE_ID, or all rules and a forced port state */
	RXE_LIKE_CMD_EVENT_RAISE,	/* EVENT, with QPN or CQN if it concerns one */
	RXE_LIKE_CMD_WHY_GET,		/* dump, oldest first: the records after SEQ */
	RXE_LIKE_CMD_WATCH_START,	/* one for each socket, until that is closed */
	RXE_LIKE_CMD_WATCH_GET,		/* dump: takes the accesses that the socket's watch has */
	RXE_LIKE_CMD_UNCHECKED_GET,	/* dump: a subreaper's unchecked descendants */
};

enum rxe_like_attr {
	RXE_LIKE_A_UNSPEC,
	RXE_LIKE_A_PAD,
	RXE_LIKE_A_DEV,			/* string */

	/* Devices */
	RXE_LIKE_A_NETDEV,		/* string */
	RXE_LIKE_A_PORT_ACTIVE,		/* u8 */
	RXE_LIKE_A_LOOPBACK_WIRE,	/* u8, can be set */
	RXE_LIKE_A_BATCH,		/* u8, can be set */
	RXE_LIKE_A_PROFILE,		/* string; setting it first resets the limits */
	RXE_LIKE_A_LIMITS,		/* nest of u32, typed by enum rxe_like_limit; can be set */
	RXE_LIKE_A_TX_PACKETS,		/* u64; these four also describe a QP */
	RXE_LIKE_A_TX_BYTES,		/* u64 */
	RXE_LIKE_A_RX_PACKETS,		/* u64 */
	RXE_LIKE_A_RX_BYTES,		/* u64 */
	RXE_LIKE_A_FAILURES,		/* u64: the SEQ of the newest record */

	/* QPs. QPN and PID also select for a rule, and appear in records. */
	RXE_LIKE_A_QPN,			/* u32 */
	RXE_LIKE_A_PID,			/* u32, as the asker's PID namespace has it */
	RXE_LIKE_A_COMM,		/* string; absent for a kernel consumer */
	RXE_LIKE_A_QP_TYPE,		/* u8, enum ib_qp_type: 1 GSI, 2 RC, 3 UC, 4 UD */
	RXE_LIKE_A_QP_STATE,		/* u8, as enum ibv_qp_state */
	RXE_LIKE_A_PEER,		/* a 16-byte GID */
	RXE_LIKE_A_PEER_QPN,		/* u32 */

	/* Rules. Of the events that a rule selects, it skips the first AFTER; then it
	 * fires on each EVERYth, or with PROBABILITY, or always; at most COUNT times.
	 */
	RXE_LIKE_A_RULE_ID,		/* u32 */
	RXE_LIKE_A_ACTION,		/* u8, enum rxe_like_action */
	RXE_LIKE_A_DIRECTION,		/* u8, enum rxe_like_direction; default both */
	RXE_LIKE_A_OP,			/* u8, enum rxe_like_op */
	RXE_LIKE_A_BTH_OPCODE,		/* u8 */
	RXE_LIKE_A_AFTER,		/* u64 */
	RXE_LIKE_A_COUNT,		/* u64, not 0 */
	RXE_LIKE_A_EVERY,		/* u32, not 0 */
	RXE_LIKE_A_PROBABILITY,		/* u32, in parts of RXE_LIKE_PPB */
	RXE_LIKE_A_SEED,		/* u64; default 0 */
	RXE_LIKE_A_DELAY_US,		/* u32 */
	RXE_LIKE_A_STATUS,		/* u8, as enum ibv_wc_status; not success */
	RXE_LIKE_A_VERB,		/* u8, enum rxe_like_verb */
	RXE_LIKE_A_ERRNO,		/* u32; default ENOMEM */
	RXE_LIKE_A_SEEN,		/* u64: events selected */
	RXE_LIKE_A_FIRED,		/* u64 */

	/* Events */
	RXE_LIKE_A_EVENT,		/* u8, enum rxe_like_event */
	RXE_LIKE_A_CQN,			/* u32, as `rdma resource show cq` has it */

	/* Records. A repeat of a recent record replaces it, with a new SEQ. */
	RXE_LIKE_A_SEQ,			/* u64 */
	RXE_LIKE_A_TIME_NS,		/* u64, CLOCK_REALTIME */
	RXE_LIKE_A_REASON,		/* u8, enum rxe_like_reason */
	RXE_LIKE_A_VALUES,		/* RXE_LIKE_REASON_VALUES of u64 */
	RXE_LIKE_A_TIMES,		/* u64: how often it happened */
	RXE_LIKE_A_INBOUND,		/* flag: a packet caused it, not a local request */
	RXE_LIKE_A_KEY_DEV,		/* string: the other device that issued an unknown key */

	/* More about devices */
	RXE_LIKE_A_INSTANCE,		/* u64: no other device has had it since boot */
	RXE_LIKE_A_IFINDEX,		/* u32: the netdev's, in its own namespace */
	RXE_LIKE_A_NETNS,		/* u32: that namespace's inode, unless it is the asker's */
	RXE_LIKE_A_NOT_ETHERNET,	/* flag: rdma_cm refuses the netdev */
	RXE_LIKE_A_HARDWARE_DEV,	/* string: a RoCE device of the netdev's own NIC */

	RXE_LIKE_A_REPORTED,		/* flag: the record is only its program's word */

	/* These select for a rule, and say in its record what it hit last. */
	RXE_LIKE_A_WR_OPCODE,		/* u8, as enum ibv_wr_opcode; a rule has this or OP */
	RXE_LIKE_A_WR_ID,		/* u64 */
	RXE_LIKE_A_ADDRESS,		/* u64; with LENGTH it also selects for a watch */
	RXE_LIKE_A_LENGTH,		/* u64, not 0; default 1 */

	RXE_LIKE_A_EXECUTED,		/* flag: COMPLETE carries the request out first */
	RXE_LIKE_A_PSN,			/* u32 */

	/* Watches. An access also has TIME_NS, WR_OPCODE, ADDRESS, LENGTH, PSN and its QPs. */
	RXE_LIKE_A_CHANGES,		/* flag: leave out the accesses that change nothing */
	RXE_LIKE_A_LOST,		/* u64, in a message of its own: accesses not kept */
	RXE_LIKE_A_RKEY,		/* u32 */
	/* The operands, OLD and NEW have a u64 for each word: see rxe_like_atomic.h. */
	RXE_LIKE_A_COMPARE_ADD,
	RXE_LIKE_A_COMPARE_ADD_MASK,
	RXE_LIKE_A_SWAP,
	RXE_LIKE_A_SWAP_MASK,
	RXE_LIKE_A_WORD,		/* u64: the address of the next two, in a write */
	RXE_LIKE_A_OLD,
	RXE_LIKE_A_NEW,

	RXE_LIKE_A_SHORTCUT,		/* u8, of a device; can be set */

	__RXE_LIKE_A_END,
	RXE_LIKE_A_MAX = __RXE_LIKE_A_END - 1
};

/*
 * Each list below gives X(NAME, "name"), from which come both an enum that counts
 * from 1 and the words that the command accepts. New entries go last.
 */
#define RXE_LIKE_ACTIONS(X)									\
	/* On packets */									\
	X(DROP, "drop")										\
	X(DELAY, "delay")		/* needs DELAY_US */					\
	X(DUPLICATE, "duplicate")								\
	X(REORDER, "reorder")		/* behind the next, or DELAY_US (10 ms) */		\
	X(CORRUPT, "corrupt")		/* flips a bit that the ICRC covers */			\
	/* On messages that need a receive: they are treated as if none were posted */		\
	X(RNR, "rnr")										\
	/* On work requests: TX (the default) is the send queue, RX the receive queue */	\
	X(COMPLETE, "complete")		/* needs STATUS */					\
	/* On completions: this one waits, with all that follow it in its CQ */			\
	X(HOLD, "hold")			/* for DELAY_US, or until a rule is cleared */		\
	/* On control-path verbs */								\
	X(FAIL, "fail")			/* needs VERB */

#define RXE_LIKE_ACTION_ENUM(id, name) RXE_LIKE_ACTION_##id,

enum rxe_like_action {
	RXE_LIKE_ACTION_UNSPEC,
	RXE_LIKE_ACTIONS(RXE_LIKE_ACTION_ENUM)
	/* Only in records: the argument is an enum rxe_like_event, and the rule id is 0. */
	RXE_LIKE_ACTION_EVENT,
};

enum rxe_like_direction {
	RXE_LIKE_TX = 1,
	RXE_LIKE_RX = 2,
};

/* The kinds of packet and of work request. */
#define RXE_LIKE_OPS(X)									\
	X(SEND, "send")									\
	X(WRITE, "write")								\
	X(READ, "read")									\
	X(ATOMIC, "atomic")								\
	X(FLUSH, "flush")								\
	X(ATOMIC_WRITE, "atomic_write")							\
	X(READ_RESPONSE, "read_response") /* packets only, like the next three */	\
	X(ACK, "ack")			/* NAKs too */					\
	X(ATOMIC_ACK, "atomic_ack")							\
	X(CNP, "cnp")									\
	X(LOCAL, "local")		/* work requests only: bind, register, invalidate */

#define RXE_LIKE_OP_ENUM(id, name) RXE_LIKE_OP_##id,

enum rxe_like_op {
	RXE_LIKE_OP_UNSPEC,
	RXE_LIKE_OPS(RXE_LIKE_OP_ENUM)
	RXE_LIKE_OP_END
};

/* The verbs that a rule can fail. */
#define RXE_LIKE_VERBS(X)									\
	X(OPEN_DEVICE, "open_device")								\
	X(ALLOC_PD, "alloc_pd")									\
	X(REG_MR, "reg_mr")									\
	X(ALLOC_MR, "alloc_mr")									\
	X(ADVISE_MR, "advise_mr")								\
	X(ALLOC_MW, "alloc_mw")									\
	X(CREATE_AH, "create_ah")								\
	X(CREATE_CQ, "create_cq")								\
	X(RESIZE_CQ, "resize_cq")								\
	X(CREATE_SRQ, "create_srq")								\
	X(MODIFY_SRQ, "modify_srq")								\
	X(QUERY_SRQ, "query_srq")								\
	X(CREATE_QP, "create_qp")								\
	X(MODIFY_QP, "modify_qp")	/* never to ERR or RESET, which teardown needs */	\
	X(QUERY_QP, "query_qp")									\
	X(ATTACH_MCAST, "attach_mcast")								\
	X(REREG_MR, "rereg_mr")									\
	X(ALLOC_DM, "alloc_dm")									\
	X(MODIFY_CQ, "modify_cq")								\
	X(OPEN_XRCD, "open_xrcd")	/* when it creates the domain */			\
	/* These fail only in programs, on the device's own provider */				\
	X(POST_SEND, "post_send")								\
	X(POST_RECV, "post_recv")								\
	X(POST_SRQ_RECV, "post_srq_recv")							\
	X(POLL_CQ, "poll_cq")									\
	X(REQ_NOTIFY_CQ, "req_notify_cq")							\
	X(QUERY_DEVICE, "query_device")								\
	X(QUERY_PORT, "query_port")								\
	/* These too, if the rule was there when the program listed or opened its devices */	\
	X(QUERY_GID, "query_gid")								\
	X(CREATE_COMP_CHANNEL, "create_comp_channel")						\
	X(GET_CQ_EVENT, "get_cq_event")								\
	X(RDMA_CREATE_ID, "rdma_create_id")							\
	X(RDMA_BIND_ADDR, "rdma_bind_addr")							\
	X(RDMA_LISTEN, "rdma_listen")								\
	X(RDMA_RESOLVE_ADDR, "rdma_resolve_addr")						\
	X(RDMA_RESOLVE_ROUTE, "rdma_resolve_route")						\
	X(RDMA_CONNECT, "rdma_connect")								\
	X(RDMA_ACCEPT, "rdma_accept")								\
	X(RDMA_JOIN_MULTICAST, "rdma_join_multicast")						\
	X(CM_ADDR_ERROR, "cm_addr_error")							\
	X(CM_ROUTE_ERROR, "cm_route_error")							\
	/* These spoil a message of the connection manager, for any consumer */			\
	X(CM_REJECTED, "cm_rejected")								\
	X(CM_UNREACHABLE, "cm_unreachable")

#define RXE_LIKE_VERB_ENUM(id, name) RXE_LIKE_VERB_##id,

enum rxe_like_verb {
	RXE_LIKE_VERB_UNSPEC,
	RXE_LIKE_VERBS(RXE_LIKE_VERB_ENUM)
	RXE_LIKE_VERB_END
};

/* The events that can be raised by hand. */
#define RXE_LIKE_EVENTS(X)								\
	X(PORT_DOWN, "port_down")	/* the port passes nothing until PORT_UP */	\
	X(PORT_UP, "port_up")								\
	X(GID_CHANGE, "gid_change")							\
	X(QP_FATAL, "qp_fatal")		/* needs QPN */					\
	X(CQ_FATAL, "cq_fatal")		/* needs CQN, or a QPN for its send CQ */	\
	X(SRQ_FATAL, "srq_fatal")	/* needs the QPN of a QP that uses the SRQ */	\
	X(DEVICE_FATAL, "device_fatal")	/* every QP but QP 1 goes to error */	\
	X(DEVICE_REMOVAL, "device_removal")

#define RXE_LIKE_EVENT_ENUM(id, name) RXE_LIKE_EVENT_##id,

enum rxe_like_event {
	RXE_LIKE_EVENT_UNSPEC,
	RXE_LIKE_EVENTS(RXE_LIKE_EVENT_ENUM)
	RXE_LIKE_EVENT_END
};

/*
 * X(NAME, "name", the device's own value). A limit can be set to that value or
 * below, and applies to objects created afterwards.
 *
 * A send WQE takes wqe_overhead bytes, plus 16 for each SGE or the inline size
 * and 4, whichever is more. That must fit in max_wqe_size. Rounded up to 64 and
 * multiplied by the depth, it must fit in max_sq_size.
 */
#define RXE_LIKE_LIMITS(X)					\
	X(QP, "max_qp", 262144)					\
	X(QP_WR, "max_qp_wr", 65535)				\
	X(SEND_SGE, "max_send_sge", 32)				\
	X(RECV_SGE, "max_recv_sge", 32)				\
	X(INLINE, "max_inline_data", 1024)			\
	X(WQE_SIZE, "max_wqe_size", 2048)			\
	X(WQE_OVERHEAD, "wqe_overhead", 256)			\
	X(SQ_SIZE, "max_sq_size", 134217728)			\
	X(RD_ATOMIC, "max_qp_rd_atom", 128)			\
	X(CQ, "max_cq", 524288)					\
	X(CQE, "max_cqe", 4194303)				\
	X(MR, "max_mr", 1048576)				\
	X(MW, "max_mw", 524288)					\
	X(PD, "max_pd", 262144)					\
	X(AH, "max_ah", 1048576)				\
	X(SRQ, "max_srq", 262144)				\
	X(SRQ_WR, "max_srq_wr", 65535)				\
	X(SRQ_SGE, "max_srq_sge", 32)				\
	X(MSG_SIZE, "max_msg_sz", 2147483648U)			\
	X(ATOMICS, "atomics", 1)				\
	X(GLOBAL_ATOMICS, "global_atomics", 1)	/* 0 reports ATOMIC_HCA */ \
	X(XRCD, "max_xrcd", 65536)		/* 0 for no XRC */ \
	X(DM_SIZE, "max_dm_size", 16777216)			\
	X(CQ_COUNT, "max_cq_count", 65535)			\
	X(CQ_PERIOD, "max_cq_period", 65535)			\
	X(RATE, "max_rate_limit", 20000000)	/* kb/s */	\
	X(TIMESTAMPS, "timestamps", 1)

#define RXE_LIKE_MIN_RATE	8		/* kb/s */

#define RXE_LIKE_LIMIT_ENUM(id, name, value) RXE_LIKE_LIMIT_##id,

enum rxe_like_limit {
	RXE_LIKE_LIMIT_UNSPEC,
	RXE_LIKE_LIMITS(RXE_LIKE_LIMIT_ENUM)
	RXE_LIKE_LIMIT_END
};

#endif /* RXE_LIKE_NETLINK_H */
