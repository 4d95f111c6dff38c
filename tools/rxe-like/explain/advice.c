// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Chooses the remedy for a failure from its values, where one remedy does not fit them all. */
#include "explain/advice.h"
#include "rxe_like_netlink.h"
#include "rxe_like_reason.h"

const char *advise_on_argument(struct json_object *record, const uint64_t *raw)
{
	static const char *const remedies[] = {
		[RXE_LIKE_ARG_ACCESS] =
			"No memory here is persistent, and only a program's own memory can be on demand. A region of device memory needs IBV_ACCESS_ZERO_BASED.",
		[RXE_LIKE_ARG_ATTR_MASK] =
			"Leave those bits out. The device has no alternate paths, and ibv_modify_cq() takes only IBV_CQ_ATTR_MODERATE.",
		[RXE_LIKE_ARG_BUFFER_ADDR] =
			"Have the parent domain's allocator respect the alignment that it is given.",
		[RXE_LIKE_ARG_COMP_VECTOR] = "Stay below the context's num_comp_vectors.",
		[RXE_LIKE_ARG_CQ_FLAGS] =
			"Create the CQ without those flags. Timestamps and ignoring overruns need rxe_like's own provider.",
		[RXE_LIKE_ARG_CREATE_FLAGS] =
			"Leave those flags out. The only one is for a UD QP to block multicast loopback.",
		[RXE_LIKE_ARG_DM_OFFSET] =
			"Stay within the device memory, and copy in aligned multiples of 4 bytes.",
		[RXE_LIKE_ARG_DC] =
			"The device has no DC transport. Connect an RC QP to each peer.",
		[RXE_LIKE_ARG_EXP_OPCODE] =
			"Of the experimental opcodes, the device has only the two masked atomics.",
		[RXE_LIKE_ARG_EXP_SEND_FLAGS] =
			"Add IBV_EXP_SEND_EXT_ATOMIC_INLINE, which every masked atomic needs.",
		[RXE_LIKE_ARG_LOG_ARG_SZ] =
			"Give the logarithm of the masked atomic's width: 2, 3, 4 or 5.",
		[RXE_LIKE_ARG_NUM_SGE] = "Give a masked atomic one SGE, for its result.",
		[RXE_LIKE_ARG_HANDLE] =
			"Import an object that still exists, into a context that shares its command fd.",
		[RXE_LIKE_ARG_IOVA] = "Give an iova that has the offset's place within a page.",
		[RXE_LIKE_ARG_MAX_BURST_SZ] = "Give 0. The device paces every packet.",
		[RXE_LIKE_ARG_QP_NUM] =
			"Open an XRC receive QP that exists in that domain, and give its number, domain and type.",
		[RXE_LIKE_ARG_REMOTE_SRQN] =
			"On an XRC QP, add a masked atomic to an ibv_wr_*() batch, and follow it with ibv_wr_set_xrc_srqn().",
		[RXE_LIKE_ARG_SRQ] = "An XRC SRQ belongs to no QP: each request names it.",
		[RXE_LIKE_ARG_XRCD] = "Give the domain from ibv_open_xrcd().",
		[RXE_LIKE_ARG_CUR_QP_STATE] =
			"Give the state that ibv_query_qp() reports, or leave IBV_QP_CUR_STATE out.",
		[RXE_LIKE_ARG_MMAP_OFFSET] =
			"Map a ring with exactly the offset and the size that its verb returned.",
		[RXE_LIKE_ARG_MR_TYPE] =
			"Allocate a fast-registration region as IB_MR_TYPE_MEM_REG. Only a region of ordinary memory can be re-registered.",
		[RXE_LIKE_ARG_MR_PAGE_SIZE] = "Give a page size that is a power of two.",
		[RXE_LIKE_ARG_PATH_MTU] =
			"Give a constant from IBV_MTU_256 to IBV_MTU_4096, not a number of bytes.",
		[RXE_LIKE_ARG_QP_TYPE] =
			"Use a type of QP that the device offers, such as RC or UD. An XRC receive QP cannot send.",
		[RXE_LIKE_ARG_RECV_CQ] = "Give the QP a CQ for its receives.",
		[RXE_LIKE_ARG_SEND_CQ] = "Give the QP a CQ for its sends.",
		[RXE_LIKE_ARG_SRQ_LIMIT] = "Keep srq_limit at or below the SRQ's max_wr.",
		[RXE_LIKE_ARG_WR_LIST] =
			"Post through the provider. A program's requests go into its ring, not into a system call.",
	};

	return raw[0] < ARRAY_SIZE(remedies) ? remedies[raw[0]] : NULL;
}

const char *advise_on_key(struct json_object *record, const uint64_t *raw)
{
	static const char *const remedies[] = {
		[true] =
			"The device {key_device} issued that key, and a key works only on its own device. Register the memory on {device}, and use the key from there.",
	};

	return remedies[!!get_text(record, "key_device")];
}

/* ibv_query_device() reports only some of the limits. */
const char *advise_on_limit(struct json_object *record, const uint64_t *raw)
{
	static const char *const remedies[] = {
		[RXE_LIKE_LIMIT_INLINE] =
			"Ask for {allowed} bytes of max_inline_data or fewer. No verb reports this limit: read it with 'rxe-like set {device}'.",
		[RXE_LIKE_LIMIT_WQE_SIZE] =
			"Ask for less max_inline_data or fewer max_send_sge. No verb reports this limit: read it and wqe_overhead with 'rxe-like set {device}'.",
		[RXE_LIKE_LIMIT_SQ_SIZE] =
			"Ask for fewer max_send_wr, or for smaller requests. No verb reports this limit: read it with 'rxe-like set {device}'.",
		[RXE_LIKE_LIMIT_DM_SIZE] =
			"Ask for less, or free some. All programs on the device share max_dm_size.",
	};

	return raw[0] < ARRAY_SIZE(remedies) ? remedies[raw[0]] : NULL;
}

const char *advise_on_memory(struct json_object *record, const uint64_t *raw)
{
	static const char *const remedies[] = {
		[RXE_LIKE_MEMORY_READ_ONLY] =
			"Make the memory writable, or leave out {writing}: the device would write to it.",
		[RXE_LIKE_MEMORY_UNREADABLE] = "Allow the access with mprotect() first.",
		[RXE_LIKE_MEMORY_FOREIGN] = "Re-register it in the process that registered it.",
		[RXE_LIKE_MEMORY_UNPINNABLE] =
			"Use anonymous or tmpfs memory, or try IBV_ACCESS_ON_DEMAND. The kernel does not pin device memory, pages past the end of a file, or most shared mappings of files on disk.",
	};

	return raw[1] < ARRAY_SIZE(remedies) ? remedies[raw[1]] : NULL;
}

const char *advise_on_transition(struct json_object *record, const uint64_t *raw)
{
	enum { MISSING = 1, SURPLUS = 2 };
	static const char *const remedies[] = {
		[0] =
			"No mask allows that step. A QP goes from RESET through INIT and RTR to RTS, and leaves ERR only for RESET.",
		[MISSING]		= "Add {missing} to the mask.",
		[SURPLUS]		= "Remove {surplus} from the mask.",
		[MISSING | SURPLUS]	= "Add {missing} to the mask, and remove {surplus}.",
	};

	return remedies[(raw[3] ? MISSING : 0) | (raw[4] ? SURPLUS : 0)];
}
