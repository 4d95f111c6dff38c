/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the device adds to the user ABI of rdma-core's rxe provider: masked
 * atomics, the mthca completion ring, and the calls of its own provider.
 */
#ifndef RXE_LIKE_ABI_H
#define RXE_LIKE_ABI_H

#include <linux/types.h>

/* ibv_query_device() tells this device from any other by these two. */
#define RXE_LIKE_VENDOR_ID	0xffffff
#define RXE_LIKE_PART_ID	0x726c

enum rxe_like_wr_opcode {
	RXE_LIKE_WR_MASKED_CMP_SWP	= 12,
	RXE_LIKE_WR_MASKED_FETCH_ADD	= 13,
};

/*
 * The inline data of a masked atomic, in host byte order. The remote address
 * travels in wr.rdma.remote_addr, which the provider copies for every opcode.
 */
struct rxe_like_masked_operands {
	__u64 compare_add;
	__u64 compare_add_mask;
	__u64 swap;
	__u64 swap_mask;
	__u64 result_addr;
	__u32 result_lkey;
	__u32 rkey;
};

/* A send queue's entries. A receive's is the low five bits of its last BTH opcode. */
enum rxe_like_cqe_opcode {
	RXE_LIKE_CQE_SEND_INV		= 0x01,
	RXE_LIKE_CQE_WRITE		= 0x08,
	RXE_LIKE_CQE_WRITE_IMM		= 0x09,
	RXE_LIKE_CQE_SEND		= 0x0a,
	RXE_LIKE_CQE_SEND_IMM		= 0x0b,
	RXE_LIKE_CQE_READ		= 0x10,
	RXE_LIKE_CQE_CMP_SWP		= 0x11,
	RXE_LIKE_CQE_FETCH_ADD		= 0x12,
	RXE_LIKE_CQE_MASKED_CMP_SWP	= 0x14,
	RXE_LIKE_CQE_MASKED_FETCH_ADD	= 0x15,
	RXE_LIKE_CQE_BIND_MW		= 0x18,
	RXE_LIKE_CQE_FAST_REG		= 0x19,
	RXE_LIKE_CQE_LOCAL_INV		= 0x1b,
	RXE_LIKE_CQE_FLUSH		= 0x1c,
	RXE_LIKE_CQE_ATOMIC_WRITE	= 0x1d,
	RXE_LIKE_CQE_RECV_ERROR		= 0xfe,
	RXE_LIKE_CQE_SEND_ERROR		= 0xff,
};

enum rxe_like_cqe_recv_opcode {
	RXE_LIKE_CQE_RECV_LAST		 = 0x02,
	RXE_LIKE_CQE_RECV_LAST_IMM	 = 0x03,
	RXE_LIKE_CQE_RECV_ONLY		 = 0x04,
	RXE_LIKE_CQE_RECV_ONLY_IMM	 = 0x05,
	RXE_LIKE_CQE_RECV_WRITE_LAST_IMM = 0x09,
	RXE_LIKE_CQE_RECV_WRITE_ONLY_IMM = 0x0b,
	RXE_LIKE_CQE_RECV_LAST_INV	 = 0x16,
	RXE_LIKE_CQE_RECV_ONLY_INV	 = 0x17,
};

enum rxe_like_cqe_syndrome {
	RXE_LIKE_SYNDROME_LOC_LEN	= 0x01,
	RXE_LIKE_SYNDROME_LOC_QP_OP	= 0x02,
	RXE_LIKE_SYNDROME_LOC_EEC_OP	= 0x03,
	RXE_LIKE_SYNDROME_LOC_PROT	= 0x04,
	RXE_LIKE_SYNDROME_WR_FLUSH	= 0x05,
	RXE_LIKE_SYNDROME_MW_BIND	= 0x06,
	RXE_LIKE_SYNDROME_BAD_RESP	= 0x10,
	RXE_LIKE_SYNDROME_LOC_ACCESS	= 0x11,
	RXE_LIKE_SYNDROME_REM_INV_REQ	= 0x12,
	RXE_LIKE_SYNDROME_REM_ACCESS	= 0x13,
	RXE_LIKE_SYNDROME_REM_OP	= 0x14,
	RXE_LIKE_SYNDROME_RETRY_EXC	= 0x15,
	RXE_LIKE_SYNDROME_RNR_RETRY_EXC	= 0x16,
	RXE_LIKE_SYNDROME_LOC_RDD_VIOL	= 0x20,
	RXE_LIKE_SYNDROME_REM_INV_RD_REQ = 0x21,
	RXE_LIKE_SYNDROME_REM_ABORT	= 0x22,
	RXE_LIKE_SYNDROME_INV_EECN	= 0x23,
	RXE_LIKE_SYNDROME_INV_EEC_STATE	= 0x24,
	/* Like every value that is not listed above. */
	RXE_LIKE_SYNDROME_GENERAL	= 0xff,
};

/*
 * What entries mean, for the decoders in the kernel and in user space.
 * X(opcode, IBV_WC_* opcode, IB_WC_* opcode, NONE or IMM or INV), without the
 * prefixes. The last says what imm_etype_pkey_eec holds in a receive's entry.
 */
#define RXE_LIKE_CQE_SEND_MEANINGS(X)						\
	X(SEND_INV, SEND, SEND, NONE)						\
	X(WRITE, RDMA_WRITE, RDMA_WRITE, NONE)					\
	X(WRITE_IMM, RDMA_WRITE, RDMA_WRITE, IMM)				\
	X(SEND, SEND, SEND, NONE)						\
	X(SEND_IMM, SEND, SEND, IMM)						\
	X(READ, RDMA_READ, RDMA_READ, NONE)					\
	X(CMP_SWP, COMP_SWAP, COMP_SWAP, NONE)					\
	X(FETCH_ADD, FETCH_ADD, FETCH_ADD, NONE)				\
	X(MASKED_CMP_SWP, COMP_SWAP, MASKED_COMP_SWAP, NONE)			\
	X(MASKED_FETCH_ADD, FETCH_ADD, MASKED_FETCH_ADD, NONE)			\
	X(BIND_MW, BIND_MW, BIND_MW, NONE)					\
	X(FAST_REG, SEND, REG_MR, NONE)						\
	X(LOCAL_INV, LOCAL_INV, LOCAL_INV, NONE)				\
	X(FLUSH, FLUSH, FLUSH, NONE)						\
	X(ATOMIC_WRITE, ATOMIC_WRITE, ATOMIC_WRITE, NONE)

#define RXE_LIKE_CQE_RECV_MEANINGS(X)						\
	X(RECV_LAST, RECV, RECV, NONE)						\
	X(RECV_LAST_IMM, RECV, RECV, IMM)					\
	X(RECV_ONLY, RECV, RECV, NONE)						\
	X(RECV_ONLY_IMM, RECV, RECV, IMM)					\
	X(RECV_WRITE_LAST_IMM, RECV_RDMA_WITH_IMM, RECV_RDMA_WITH_IMM, IMM)	\
	X(RECV_WRITE_ONLY_IMM, RECV_RDMA_WITH_IMM, RECV_RDMA_WITH_IMM, IMM)	\
	X(RECV_LAST_INV, RECV, RECV, INV)					\
	X(RECV_ONLY_INV, RECV, RECV, INV)

/* X(name): RXE_LIKE_SYNDROME_name stands for the status IBV_WC_name_ERR. */
#define RXE_LIKE_SYNDROMES(X)								\
	X(LOC_LEN) X(LOC_QP_OP) X(LOC_EEC_OP) X(LOC_PROT) X(WR_FLUSH) X(MW_BIND)	\
	X(BAD_RESP) X(LOC_ACCESS) X(REM_INV_REQ) X(REM_ACCESS) X(REM_OP) X(RETRY_EXC)	\
	X(RNR_RETRY_EXC) X(LOC_RDD_VIOL) X(REM_INV_RD_REQ) X(REM_ABORT) X(INV_EECN)	\
	X(INV_EEC_STATE)

#define RXE_LIKE_CQE_SL_SHIFT	4	/* in sl_ipok */
#define RXE_LIKE_CQE_GRH	0x80	/* in g_mlpath */
#define RXE_LIKE_CQE_IS_SEND	0x80	/* in is_send */
#define RXE_LIKE_CQE_OWNER_HW	0x80	/* in owner: the slot is empty */
#define RXE_LIKE_CQE_NO_VLAN	0xffff	/* in rlid */

/* In network_type, for datagrams; 0 otherwise. */
enum rxe_like_cqe_network {
	RXE_LIKE_CQE_IPV4 = 1,
	RXE_LIKE_CQE_IPV6 = 2,
};

struct rxe_like_cqe {
	__be32 my_qpn;
	__be32 my_ee;
	__be32 rqpn;
	__u8 sl_ipok;
	__u8 g_mlpath;
	__be16 rlid;			/* RoCE has no LID: a datagram's VLAN id */
	__be32 imm_etype_pkey_eec;	/* or the key that a send invalidated */
	__be32 byte_cnt;
	__be32 wqe;			/* the slot's byte offset in its work queue */
	__u8 opcode;
	__u8 is_send;
	__u8 network_type;
	__u8 owner;
};

/* The same 32 bytes when opcode is RXE_LIKE_CQE_*_ERROR. */
struct rxe_like_err_cqe {
	__be32 my_qpn;
	__u32 reserved1[3];
	__u8 syndrome;
	__u8 vendor_err;		/* enum rxe_like_reason */
	__be16 db_cnt;
	__u32 reserved2;
	__be32 wqe;
	__u8 opcode;
	__u8 reserved3[2];
	__u8 owner;
};

/* What an entry has no field for. Written before the entry changes owner. */
struct rxe_like_cqe_aux {
	__u64 wr_id;
	union {
		/*
		 * In a send queue's entry: how many requests the QP has finished since
		 * its last reset, this one and the unsignalled ones included.
		 */
		__u32 sends_done;
		__u32 srq_num;		/* in a receive's: the number of its XRC SRQ, or 0 */
	};
	__u32 status;			/* enum ibv_wc_status: some have no syndrome */
};

/* When an entry was written, if its CQ keeps timestamps. Both are in nanoseconds. */
struct rxe_like_cqe_time {
	__u64 device;			/* the host's CLOCK_MONOTONIC_RAW */
	__u64 wall;			/* CLOCK_REALTIME */
};

/* The low half of the resource_type that a parent domain's allocator gets. */
enum rxe_like_resource {
	RXE_LIKE_RESOURCE_SQ = 1,
	RXE_LIKE_RESOURCE_RQ,
	RXE_LIKE_RESOURCE_SRQ,
	RXE_LIKE_RESOURCE_CQ,
};

#define RXE_LIKE_DB_CQN_SHIFT	8
#define RXE_LIKE_DB_SET_CI	0x20
#define RXE_LIKE_DB_ARM		0x40
#define RXE_LIKE_DB_SOLICITED	0x01	/* the commands in arm_command */
#define RXE_LIKE_DB_ANY		0x02

/* The two Arbel doorbell records. The provider fills in the CQN and the types. */
struct rxe_like_cq_db {
	__be32 consumer_index;		/* free-running; the device reads it to find overruns */
	__be32 cqn_type;
	/*
	 * To arm the CQ, store a command here and then issue a full barrier. The
	 * device removes the command when it raises the event.
	 */
	__be32 arm_index;		/* the consumer index at that time; not read */
	__be32 arm_command;		/* CQN, RXE_LIKE_DB_ARM, and the command or 0 */
};

/*
 * The rest is between the device and its own provider, whose work queues have
 * the layout of <rdma/rdma_user_rxe.h>. The device's sysfs file provider_abi
 * holds this number, which changes when either side could not serve the other.
 */
#define RXE_LIKE_PROVIDER_ABI	1

/* The driver data of opening a device. The stock provider passes none. */
struct rxe_like_context_cmd {
	__u32 abi;
	__u32 is_checked;		/* 1 under "rxe-like check", and otherwise 0 */
};

struct rxe_like_context_resp {
	__aligned_u64 status_offset;	/* map struct rxe_like_device_status here, read-only */
};

struct rxe_like_device_status {
	__aligned_u64 failing_verbs;	/* a bit for each enum rxe_like_verb that has a rule */
	__u32 disturbed_regions;	/* tracked regions that may have lost pages */
	__u32 reserved;
};

/* The start of a send queue's mapping, where struct rxe_queue_buf has padding. */
struct rxe_like_qp_status {
	__u32 geometry[2];
	/* The QP is in ERR: ring the doorbell after posting a receive. A full barrier pairs. */
	__u32 flushing;
	/* 1 + the wqe of an SRQ's receive that a reset dropped in mid-message, or else 0. */
	__u32 abandoned;
};

/* wr.flush of struct rxe_send_wr, which not every kernel's header has. */
struct rxe_like_flush_wr {
	__u64 remote_addr;
	__u32 length;
	__u32 rkey;
	__u8 type;
	__u8 level;
};

/* Slots and rings have a power of two as their size. */
static inline __u64 rxe_like_round_up(__u64 size)
{
	return size < 2 ? 1 : 2ULL << (63 - __builtin_clzll(size - 1));
}

/* One slot stays empty, to tell a full ring from an empty one. */
static inline __u64 rxe_like_ring_slots(__u32 depth)
{
	return rxe_like_round_up(depth + 1ULL);
}

/* The bytes that follow a send slot's fixed part. The operands of 8 bytes always fit. */
static inline __u64 rxe_like_send_room(__u64 sges_size, __u32 max_inline)
{
	__u64 room = sges_size > max_inline ? sges_size : max_inline;

	return room > sizeof(struct rxe_like_masked_operands) ?
	       room : sizeof(struct rxe_like_masked_operands);
}

/*
 * An SRQ's receives complete in any order, so the provider chooses their wqe.
 * It travels in this member of struct rxe_recv_wqe.
 */
#define RXE_LIKE_SRQ_WQE	padding

/* An XRC request names its SRQ in this member of struct rxe_send_wqe. */
#define RXE_LIKE_XRC_SRQN	ssn

/*
 * While this member of a send queue's struct rxe_queue_buf is set, the device is gathering
 * requests and will look at the queue again soon. A doorbell is then needed only for a request
 * that the program may be waiting for, or to say that enough have gathered.
 */
#define RXE_LIKE_SQ_GATHERING	pad_3[0]
#define RXE_LIKE_MAX_GATHERED	16U
/* With so many completions unpolled, a program is not waiting for its next small request. */
#define RXE_LIKE_GATHER_BACKLOG	8

/* Whole pages of the program's own, which are to hold a ring. With size 0 the device allocates. */
struct rxe_like_user_buffer {
	__aligned_u64 addr;
	__aligned_u64 size;
};

/* The driver data of creating a QP. An SRQ's is one such buffer. */
struct rxe_like_qp_cmd {
	struct rxe_like_user_buffer sq, rq;
};

enum rxe_like_cq_flags {
	RXE_LIKE_CQ_TIMESTAMPS		= 1 << 0,
	RXE_LIKE_CQ_IGNORE_OVERRUN	= 1 << 1,
};

/* The driver data of creating or resizing a CQ. A resize keeps the flags. */
struct rxe_like_cq_cmd {
	struct rxe_like_user_buffer ring;
	__u32 flags;
	__u32 reserved;
};

/* A CQ's ring takes this many bytes before its entries. */
#define RXE_LIKE_CQ_HEADER	256

/* The driver data of registering a region. */
struct rxe_like_mr_cmd {
	__u32 null_region;		/* it has no memory: see ibv_alloc_null_mr(3) */
	__u32 reserved;
};

/* Map @size bytes at @offset to reach @length bytes of device memory. */
struct rxe_like_dm_info {
	__aligned_u64 offset;
	__u32 size;
	__u32 length;
};

/*
 * The driver's response to creating or resizing a CQ. Map @size bytes at @offset
 * of the command fd; the rest are offsets into that. In a resize, unpolled
 * entries keep their free-running indices.
 */
struct rxe_like_ring_info {
	__aligned_u64 offset;
	__u32 size;
	__u32 entries;			/* a power of two; holds entries - 1 */
	__u32 db_offset;
	__u32 cqe_offset;
	__u32 aux_offset;
	__u32 time_offset;		/* 0 without timestamps */
};

struct rxe_like_report {
	__aligned_u64 values[5];
	__u32 reason;			/* enum rxe_like_reason */
	__u32 reserved;
};

/* Methods of UVERBS_OBJECT_DEVICE. Older cores have room for no more than seven. */
enum rxe_like_methods {
	RXE_LIKE_METHOD_DOORBELL = 0x1000,	/* QPN */
	RXE_LIKE_METHOD_ASK_RULES,		/* VERB, ERROR, and its QP, CQ or SRQ */
	RXE_LIKE_METHOD_REPORT,			/* REPORT, and QP if there is one */
	RXE_LIKE_METHOD_QUERY_CQN,		/* CQ, CQN */
	RXE_LIKE_METHOD_QUERY_DEVICE,		/* LIMITS, CLOCK or both */
	RXE_LIKE_METHOD_IMPORT,			/* CONTEXT; PD; or DM and DM_INFO */
	RXE_LIKE_METHOD_ORDER_DATA,		/* QP, which then writes in ascending order */
};

enum rxe_like_method_attrs {
	/* The core allocates memory for each call that has an attribute with a high number. */
	RXE_LIKE_ATTR_QPN = 0x1000,	/* in: __u32, the number of one of the caller's QPs */
	RXE_LIKE_ATTR_QP,		/* these three are handles */
	RXE_LIKE_ATTR_CQ,
	RXE_LIKE_ATTR_SRQ,
	RXE_LIKE_ATTR_VERB,		/* in: __u32, enum rxe_like_verb */
	RXE_LIKE_ATTR_ERROR,		/* out: __u32, the errno to fail with, or 0 */
	RXE_LIKE_ATTR_REPORT,		/* in: struct rxe_like_report */
	RXE_LIKE_ATTR_CQN,		/* out: __u32, as "rdma resource show cq" has it */
	RXE_LIKE_ATTR_DM,		/* these two are handles */
	RXE_LIKE_ATTR_PD,
	RXE_LIKE_ATTR_DM_INFO,		/* out: struct rxe_like_dm_info */
	RXE_LIKE_ATTR_LIMITS,		/* out: __u32 for each enum rxe_like_limit */
	RXE_LIKE_ATTR_CLOCK,		/* out: __u64, as in struct rxe_like_cqe_time */
	RXE_LIKE_ATTR_CONTEXT,		/* out: struct rxe_like_context_resp */
};

#endif /* RXE_LIKE_ABI_H */
