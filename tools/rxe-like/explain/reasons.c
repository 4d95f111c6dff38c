// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The explanation of every reason: a sentence, a remedy, and the names of its values. */
#include "explain/advice.h"
#include "explain/derive.h"
#include "explain/reasons.h"
#include "util/vocabulary.h"

static const char *const positions[] = { "between messages", "inside the message under way" };
static const char *const page_accesses[] = { "read", "written" };
static const char *const outcomes[] = { "no answer", "only sequence errors" };

static const char *const queues[] = {
	[RXE_LIKE_QUEUE_RECV]	= "receive queue",
	[RXE_LIKE_QUEUE_SRQ]	= "shared receive queue",
	[RXE_LIKE_QUEUE_SEND]	= "send queue",
};

static const char *const memory_problems[] = {
	[RXE_LIKE_MEMORY_UNMAPPED]	= "is not mapped",
	[RXE_LIKE_MEMORY_READ_ONLY]	= "is read-only",
	[RXE_LIKE_MEMORY_UNREADABLE]	= "is protected against reading",
	[RXE_LIKE_MEMORY_UNPINNABLE]	= "cannot be pinned",
	[RXE_LIKE_MEMORY_TOO_LONG]	= "runs past the end of the address space",
	[RXE_LIKE_MEMORY_FOREIGN]	= "belongs to another process",
};

static const char *const backlogs[] = {
	[RXE_LIKE_BACKLOG_PAGE_FAULT]	= "a page fault",
	[RXE_LIKE_BACKLOG_DELAY]	= "the end of an injected delay",
	[RXE_LIKE_BACKLOG_CPU]		= "this CPU",
	[RXE_LIKE_BACKLOG_MULTICAST]	= "copying to a large multicast group",
};

static const char *const xrc_problems[] = {
	[RXE_LIKE_XRC_NO_SRQ]		= "does not exist",
	[RXE_LIKE_XRC_OTHER_DOMAIN]	= "is in another XRC domain",
	[RXE_LIKE_XRC_CHANGED]		= "is not the one that the message began with",
};

static const char *const dmabuf_problems[] = {
	[RXE_LIKE_DMABUF_NOT_ONE]	= "is not a dma-buf",
	[RXE_LIKE_DMABUF_READ_ONLY]	= "is not open for writing",
	[RXE_LIKE_DMABUF_NO_PIN]	= "is a dma-buf that its exporter will not hold in place",
	[RXE_LIKE_DMABUF_NO_MAP]	= "is a dma-buf that its exporter will not map for the CPU",
	[RXE_LIKE_DMABUF_IO_MEMORY]	= "is a dma-buf in another device's memory",
	[RXE_LIKE_DMABUF_BAD_MAP]	=
		"is a udmabuf of huge pages, which this kernel maps wrongly",
	[RXE_LIKE_DMABUF_NO_ACCESS]	= "is a dma-buf whose exporter refuses CPU access",
};

static const struct names xrc_names = { NAMES("problem", xrc_problems) };
static const struct names dmabuf_names = { NAMES("problem", dmabuf_problems) };
static const struct names queue_names = { NAMES("queue", queues) };
static const struct names position_names = { NAMES("position", positions) };
static const struct names page_access_names = { NAMES("access", page_accesses) };
static const struct names outcome_names = { NAMES("outcome", outcomes) };
static const struct names backlog_names = { NAMES("backlog", backlogs) };
static const struct names memory_names = { NAMES("problem", memory_problems) };

static const struct explanation TRUNCATED = {
	"A packet of {length} bytes from {peer} was too short for its headers.",
	"Look for something other than RoCEv2 that sends to UDP port 4791.",
	{ { "length" } },
};

static const struct explanation BAD_ICRC = {
	"A packet from {peer} carried the ICRC {found}, but its contents give {computed}.",
	"Look for corruption, or for NAT or an offload that rewrites headers. If the sender is an rxe_like device, try 'rxe-like set DEVICE batch off' there.",
	{ { "found", FORM_HEX }, { "computed", FORM_HEX } },
};

static const struct explanation BAD_OPCODE = {
	"A packet from {peer} had the unknown BTH opcode {bth_opcode}.",
	"The peer uses a transport or an extension that this device lacks, such as DC.",
	{ { "bth_opcode", FORM_HEX } },
};

static const struct explanation MALFORMED = {
	"A packet from {peer} with BTH opcode {bth_opcode} and {length} bytes had an impossible header, length or padding.",
	"Capture the traffic and check the sender.",
	{ { "bth_opcode", FORM_HEX }, { "length" } },
};

static const struct explanation BAD_PKEY = {
	"A packet from {peer} carried the P_Key {pkey}.",
	"Use the default partition, 0xffff, at both ends.",
	{ { "pkey", FORM_HEX } },
};

static const struct explanation NO_QP = {
	"A packet from {peer} was for QP {dest_qp}, which does not exist.",
	"Check the sender's dest_qp_num or remote_qpn, and that the QP was not destroyed early.",
	{ { "dest_qp" } },
};

static const struct explanation QP_NOT_READY = {
	"A packet from {peer} reached a QP in state {state}.",
	"Bring the QP to RTR before its peer sends. If it is in ERR, look for an earlier failure.",
	{ { "state", .names = &qp_state_names } },
};

static const struct explanation WRONG_TRANSPORT = {
	"A packet from {peer} with BTH opcode {bth_opcode} reached a QP of type {type}.",
	"Give both QPs the same type, and check the QP number that the sender uses.",
	{ { "bth_opcode", FORM_HEX }, { "type", .names = &qp_type_names } },
};

static const struct explanation WRONG_PEER = {
	"A packet from {peer} reached a QP that is connected to {connected}.",
	"Each end's dgid must be the GID at the other end's sgid_index.",
	.derive = derive_connected_address,
};

static const struct explanation BAD_QKEY = {
	"A datagram from {peer} carried the Q_Key {found}, but the QP has {expected}.",
	"Set the sender's remote_qkey to the receiver's qkey.",
	{ { "found", FORM_HEX }, { "expected", FORM_HEX } },
};

static const struct explanation PORT_DOWN = {
	"A packet was dropped because the port is down.",
	"Bring the netdev up, or undo an injected port_down with 'rxe-like fault clear'.",
};

static const struct explanation BAD_MAD = {
	"A datagram of {length} bytes from {peer} was for QP 1, which takes only management datagrams of 256 bytes.",
	"Check the sender's remote_qpn. QP 1 belongs to the connection manager, which was not disturbed.",
	{ { "length" } },
};

static const struct explanation BACKLOG_FULL = {
	"A packet was dropped because {limit} packets were already waiting for {backlog}.",
	"Send more slowly, or remove the cause of the wait. An RC QP sends the packet again.",
	{ { "backlog", .names = &backlog_names }, { "limit" } },
};

static const struct explanation PSN_AHEAD = {
	"A request from {peer} had PSN {found}, ahead of the expected {expected}.",
	"Packets were lost or reordered. If no request is ever accepted, make rq_psn equal to the peer's sq_psn.",
	{ { "found" }, { "expected" } },
};

static const struct explanation PSN_BEHIND = {
	"A request from {peer} had PSN {found}, behind the expected {expected}, and was never carried out.",
	"Make rq_psn equal to the peer's sq_psn.",
	{ { "found" }, { "expected" } },
};

static const struct explanation RESULT_FORGOTTEN = {
	"{peer} repeated the read or atomic with PSN {psn}, whose result is no longer kept.",
	"Keep the peer's max_rd_atomic at or below this QP's max_dest_rd_atomic.",
	{ { "psn" } },
};

static const struct explanation NO_RECEIVE = {
	"A message from {peer} found no receive posted on the {queue}.",
	"Post receives before the peer sends, and replace them as they complete.",
	{ { "queue", .names = &queue_names } },
};

static const struct explanation OPCODE_SEQUENCE = {
	"A packet from {peer} with BTH opcode {bth_opcode} cannot come {position}.",
	"The sender broke the order of first, middle and last packets, or two QPs send to this one.",
	{ { "bth_opcode", FORM_HEX }, { "position", .names = &position_names } },
};

static const struct explanation MTU_MISMATCH = {
	"A packet from {peer} carried {payload} bytes, but the QP's path MTU is {path_mtu}.",
	"Give both QPs the same path_mtu.",
	{ { "payload" }, { "path_mtu" } },
};

static const struct explanation WRITE_LENGTH = {
	"A write from {peer} carried {carried} bytes, but announced {announced}.",
	"Give both QPs the same path_mtu. If they have it, capture the traffic and check the sender.",
	{ { "carried" }, { "announced" } },
};

static const struct explanation RECEIVE_TOO_SMALL = {
	"A message of at least {length} bytes from {peer} met a receive of {size} bytes.",
	"Post larger receives. On a UD QP the GRH takes the first 40 bytes.",
	{ { "length" }, { "size" } },
};

static const struct explanation QP_ACCESS = {
	"A request from {peer} needs the right {missing}, but the QP grants {granted}.",
	"Add the right to qp_access_flags when the QP goes to INIT.",
	{ { "needed", FORM_BITS, &access_names }, { "granted", FORM_BITS, &access_names } },
	.derive = derive_missing_qp_rights,
};

static const struct explanation TOO_MANY_READS = {
	"{peer} had more reads and atomics in flight than the QP's max_dest_rd_atomic of {max_dest_rd_atomic}. Rounded up to a power of two, that allows {depth}.",
	"Raise max_dest_rd_atomic (responder_resources in rdma_cm), or lower the peer's max_rd_atomic.",
	{ { "max_dest_rd_atomic" }, { "depth" } },
};

static const struct explanation MISALIGNED = {
	"An atomic operation named the address {address}, which is not {width}-byte aligned in memory.",
	"Align the address to the atomic's width, and give its region an iova with the same alignment as its memory. A masked atomic can be 4 bytes wide.",
	{ { "address", FORM_HEX }, { "width" } },
};

static const struct explanation UNSUPPORTED_REQUEST = {
	"{peer} sent a request with BTH opcode {bth_opcode}, which the device does not carry out.",
	"Check atomic_cap and the device's profile before using the operation.",
	{ { "bth_opcode", FORM_HEX } },
};

static const struct explanation KEY_UNKNOWN = {
	"No region or window has the key {key}.",
	"Check that the key was exchanged whole and in the right byte order, and that its region is still registered.",
	{ { "key", FORM_HEX } },
	.advise = advise_on_key,
};

static const struct explanation KEY_INVALID = {
	"The key {key} has been invalidated, or was never bound.",
	"Bind or register it before use, and invalidate it only after the last access.",
	{ { "key", FORM_HEX } },
};

static const struct explanation KEY_OTHER_PD = {
	"The key {key} belongs to another protection domain than the QP.",
	"Register the memory in the QP's protection domain.",
	{ { "key", FORM_HEX } },
};

static const struct explanation KEY_OTHER_QP = {
	"The window with key {key} is bound to QP {bound_qp}.",
	"Use a type 2 window only through the QP that bound it.",
	{ { "key", FORM_HEX }, { "bound_qp" } },
};

static const struct explanation KEY_ACCESS = {
	"The key {key} lacks the right {missing}; it grants {granted}.",
	"Add the right when the region is registered or the window is bound.",
	{ { "key", FORM_HEX }, { "needed", FORM_BITS, &access_names },
	  { "granted", FORM_BITS, &access_names } },
	.derive = derive_missing_key_rights,
};

static const struct explanation KEY_RANGE = {
	"An access of {length} bytes at {address} reaches {excess} bytes {past_or_before} the region of key {key}, which has {size} bytes at {start}.",
	"Check the address and the length, or register a larger region.",
	{ { "key", FORM_HEX }, { "address", FORM_HEX }, { "length" }, { "start", FORM_HEX },
	  { "size" } },
	.derive = derive_excess,
};

static const struct explanation KEY_PERMANENT = {
	"The key {key} cannot be invalidated.",
	"Invalidate only type 2 windows and fast-registration regions.",
	{ { "key", FORM_HEX } },
};

static const struct explanation KEY_IN_USE = {
	"The key {key} is still valid, so it cannot be bound or registered again.",
	"Invalidate it first.",
	{ { "key", FORM_HEX } },
};

static const struct explanation PAGE_FAULT = {
	"The page at {address} in the on-demand region of key {key} cannot be {access}.",
	"Keep the memory mapped, with that permission, for as long as requests use it.",
	{ { "key", FORM_HEX }, { "address", FORM_HEX }, { "access", .names = &page_access_names } },
};

static const struct explanation WR_OPCODE = {
	"A work request had the opcode {opcode}, which this {type} QP cannot carry out.",
	"Check the opcode against the QP's type, and atomics against the device's atomic_cap.",
	{ { "opcode", .names = &wr_opcode_names }, { "type", .names = &qp_type_names } },
};

static const struct explanation WR_SGE_COUNT = {
	"A work request had {count} SGEs, but its queue allows {limit}.",
	"Ask for more SGEs when the QP or SRQ is created.",
	{ { "count" }, { "limit" } },
};

static const struct explanation WR_INLINE = {
	"A work request had {length} bytes of inline data, but at most {limit} are allowed.",
	"Ask for a larger max_inline_data, and use IBV_SEND_INLINE only on sends and writes. A masked atomic above 8 bytes carries its operands inline: with ibv_exp_create_qp(), set max_atomic_arg to its width.",
	{ { "length" }, { "limit" } },
};

static const struct explanation WR_LENGTH = {
	"A work request had {length} bytes, but must have from {least} to {most}.",
	"A datagram must fit the port's MTU, and no message may exceed max_msg_sz. An atomic needs 8 bytes. With rxe_like_post_atomic() a masked one can have 4, 16 or 32.",
	{ { "length" }, { "least" }, { "most" } },
};

static const struct explanation WR_AH = {
	"A datagram named the address handle {ah}, which is not in the QP's protection domain.",
	"Create the handle in that domain, and keep it until the send completes.",
	{ { "ah" } },
};

static const struct explanation WR_TOO_EARLY = {
	"A send request was posted to a QP in state {state}.",
	"Bring the QP to RTS first.",
	{ { "state", .names = &qp_state_names } },
};

static const struct explanation WR_NO_READS = {
	"A work request had the opcode {opcode}, but the QP's max_rd_atomic is 0.",
	"Set max_rd_atomic to 1 or more. rdma_cm sets it from both ends, so raise initiator_depth here and responder_resources at the peer, {peer}.",
	{ { "opcode", .names = &wr_opcode_names } },
};

static const struct explanation WR_BIND = {
	"The window with key {key} cannot be bound with the new key {new_key} and the rights {access}.",
	"Ask only for rights that a window can have. A type 2 window needs a length above 0, and a type 1 window cannot be zero-based.",
	{ { "key", FORM_HEX }, { "new_key", FORM_HEX }, { "access", FORM_BITS, &access_names } },
};

static const struct explanation FLUSHED = {
	"The request was flushed because its QP is in error.",
	"Look at the first completion that failed, or run 'rxe-like why'.",
};

static const struct explanation QUEUE_FULL = {
	"A work request was posted to a {queue} that already held its {capacity} requests.",
	"Poll completions before posting more, or ask for a deeper queue. An unsignaled send keeps its place until a later one completes.",
	{ { "queue", .names = &queue_names }, { "capacity" } },
};

static const struct explanation RECV_TOO_EARLY = {
	"A receive was posted to a QP in state RESET.",
	"Bring the QP to INIT first.",
};

static const struct explanation RECV_NEEDS_SRQ = {
	"A receive was posted to a QP that takes its receives from an SRQ.",
	"Post it to the SRQ.",
};

static const struct explanation RETRY_EXCEEDED = {
	"PSN {psn} got {outcome} from {peer}, and the retries are used up (retry_cnt {retry_cnt}, timeout {timeout}: {timeout_us} us each).",
	"Check that the peer's QP exists and is in RTR or RTS, that GIDs, QP numbers and PSNs match, and that UDP port 4791 is open. Also run 'rxe-like why' at the peer.",
	{ { "retry_cnt" }, { "timeout" }, { "psn" }, { "outcome", .names = &outcome_names } },
	.derive = derive_timeout,
};

static const struct explanation RNR_RETRY_EXCEEDED = {
	"{peer} had no receive for PSN {psn}, and the retries are used up (rnr_retry {rnr_retry}).",
	"Post receives earlier at the peer, or raise rnr_retry. The value 7 retries without end.",
	{ { "rnr_retry" }, { "psn" } },
};

static const struct explanation PEER_INVALID_REQUEST = {
	"{peer} refused the {opcode} with PSN {psn} as invalid.",
	"Look for a receive that is too small, path MTUs that differ, or too many reads in flight. Run 'rxe-like why' at the peer to learn which.",
	{ { "psn" }, { "opcode", .names = &wr_opcode_names } },
};

static const struct explanation PEER_ACCESS = {
	"{peer} refused the {opcode} of {length} bytes at {address} with the key {key} (PSN {psn}).",
	"Check the key, the range, and the rights of the peer's region and QP. Run 'rxe-like why' at the peer to learn which is wrong.",
	{ { "psn" }, { "opcode", .names = &wr_opcode_names }, { "key", FORM_HEX },
	  { "address", FORM_HEX }, { "length" } },
};

static const struct explanation PEER_OPERATION = {
	"{peer} could not carry out the {opcode} with PSN {psn}.",
	"The fault is at the peer, and is often a receive with a bad lkey. Run 'rxe-like why' there.",
	{ { "psn" }, { "opcode", .names = &wr_opcode_names } },
};

static const struct explanation BAD_RESPONSE = {
	"A response from {peer} with BTH opcode {bth_opcode}, PSN {psn} and {payload} bytes does not fit its request (path MTU {path_mtu}).",
	"Give both QPs the same path_mtu. If they have it, capture the traffic and check the peer.",
	{ { "bth_opcode", FORM_HEX }, { "psn" }, { "payload" }, { "path_mtu" } },
};

static const struct explanation STRAY_RESPONSE = {
	"{peer} answered PSN {psn}, but nothing from PSN {next_psn} on has been sent.",
	"Make sq_psn equal to the peer's rq_psn, and start a reused QP from a fresh PSN.",
	{ { "psn" }, { "next_psn" } },
};

static const struct explanation NO_ROUTE = {
	"There is no route to {peer} ({errno}).",
	"Check the destination GID and sgid_index, then 'ip route get' in the namespace of the source address. EPERM means that an 'ip xfrm policy' blocks the traffic, and EREMOTE or EAGAIN that IPsec has no state for it yet.",
	{ { "errno", FORM_ERRNO } },
};

static const struct explanation ROUTE_MTU = {
	"A packet of {length} bytes does not fit the route to {peer}, whose MTU is {mtu}.",
	"Lower path_mtu, or raise the MTU of the netdev and the route.",
	{ { "length" }, { "mtu" } },
};

static const struct explanation CQ_OVERRUN = {
	"CQ {cq} overflowed its {capacity} entries.",
	"Make the CQ as large as all the queues that feed it, or poll it sooner.",
	{ { "cq" }, { "capacity" } },
};

static const struct explanation LIMIT = {
	"A program needed {asked} of {limit}, but the device allows {allowed}.",
	"Stay within what ibv_query_device() reports. 'rxe-like set {device}' shows all the limits.",
	{ { "limit", .names = &limit_names }, { "asked" }, { "allowed" } },
	.advise = advise_on_limit,
};

static const struct explanation QP_TRANSITION = {
	"A QP cannot go from {from} to {to} with the attribute mask {mask}.",
	"ibv_modify_qp(3) lists the attributes that each step needs and allows.",
	{ { "from", .names = &qp_state_names }, { "to", .names = &qp_state_names },
	  { "mask", FORM_HEX }, { "missing", FORM_BITS, &qp_attr_names },
	  { "surplus", FORM_BITS, &qp_attr_names } },
	.advise = advise_on_transition,
};

static const struct explanation INJECTED = {
	"Injected fault: {effect}.",
	"'rxe-like fault show' lists the rules and 'rxe-like fault clear' removes them.",
	.derive = derive_injection,
};

static const struct explanation NO_MEMORY = {
	"The kernel could not allocate memory for a verb or a packet.",
	"Free some memory, raise the limit of the program's memory cgroup, or ask for smaller queues.",
	{ { "bytes" } },
};

static const struct explanation SQ_UNSIGNALED = {
	"The send queue is full, and none of its {depth} requests is signaled, so no completion will ever free a slot.",
	"Set IBV_SEND_SIGNALED on at least one of every {depth} requests and poll its completion, or create the QP with sq_sig_all.",
	{ { "depth" } },
};

static const struct explanation SQ_UNPOLLED = {
	"The send queue is full, because the program has not polled the completions of its {depth} requests.",
	"Poll the send CQ before posting more. A slot is free only once its completion, or a later one, has been polled.",
	{ { "depth" } },
};

static const struct explanation NOT_GLOBAL = {
	"A path or an address handle was given without is_global. RoCE has no LIDs, so every address needs a GRH.",
	"In ah_attr, set is_global to 1, and grh.dgid, grh.sgid_index and grh.hop_limit. Many programs do so when given a GID index, as with -g or -x.",
};

static const struct explanation GID_EMPTY = {
	"A path or an address handle named sgid_index {sgid_index}, where the device has no GID.",
	"'rxe-like doctor {device}' names a usable index. ibv_query_gid_table() lists them all.",
	{ { "sgid_index" } },
};

static const struct explanation GID_FAMILY = {
	"The source GID {source} at index {sgid_index} and the destination {gid} are of different IP versions.",
	"Choose an sgid_index of the destination's IP version. Index 0 is usually the link-local IPv6 address; 'rxe-like doctor {device}' names a better one.",
	{ {}, {}, {}, {}, { "sgid_index" } },
	.derive = derive_gid_and_source,
};

static const struct explanation PEER_UNROUTABLE = {
	"The RDMA core found no route to {gid} from the GID at index {sgid_index} ({errno}).",
	"Check the destination GID and sgid_index, then 'ip route get' in the namespace of the source address.",
	{ {}, {}, { "errno", FORM_ERRNO }, { "sgid_index" } },
	.derive = derive_gid,
};

static const struct explanation NO_NEIGHBOUR = {
	"Neither {gid} nor a router for it answered the RDMA core's request for its MAC address.",
	"Check the destination GID, and that 'ping' reaches it from the source address.",
	.derive = derive_gid,
};

static const struct explanation NEEDS_LOCAL_WRITE = {
	"A region cannot have the rights {access}: remote writes and atomics need local write access too.",
	"Add IBV_ACCESS_LOCAL_WRITE.",
	{ { "access", FORM_BITS, &access_names } },
};

static const struct explanation STOCK_POLL_BUG = {
	"The stock provider moved the consumer index of CQ {cq} past its last entry, so polls return stale entries and the CQ has failed.",
	"Before rdma-core 55, ibv_end_poll() does that after ibv_next_poll() has returned ENOENT. Install rxe_like's own provider or a newer rdma-core, or use ibv_poll_cq().",
	{ { "cq" } },
};

static const struct explanation STOCK_EMPTY_REQUEST = {
	"The stock provider posted a {opcode} without data, with wr_id {wr_id}. If that came from ibv_wr_set_inline_data_list(), the provider has lost the data.",
	"Ignore this if the request was meant to be empty. Otherwise install rxe_like's own provider or rdma-core 64, or use ibv_wr_set_inline_data().",
	{ { "opcode", .names = &wr_opcode_names }, { "wr_id", FORM_HEX } },
};

static const struct explanation OUT_OF_RANGE = {
	"A verb was given {argument} {value}, but it must be from {least} to {most}.",
	"Give a value in that range.",
	{ { "argument", .names = &argument_names }, { "value" }, { "least" }, { "most" } },
	.advise = advise_on_argument,
};

static const struct explanation UNSUPPORTED = {
	"A verb was given {argument} {value}, which the device does not support.",
	"Do without it. ibv_query_device_ex() reports what the device offers.",
	{ { "argument", .names = &argument_names }, { "value", FORM_HEX } },
	.advise = advise_on_argument,
};

static const struct explanation MEMLOCK = {
	"A region needed {asked} bytes of locked memory, but the memlock limit is {limit} bytes and the process had pinned {pinned} already.",
	"Raise the limit with 'ulimit -l', in limits.conf, or with a container's --ulimit memlock=-1. A region with IBV_ACCESS_ON_DEMAND does not count against it.",
	{ { "asked" }, { "pinned" }, { "limit" } },
};

static const struct explanation BAD_MEMORY = {
	"The memory at {address} {problem}, so it cannot be registered with the rights {access}.",
	"Check the address and the length of the region.",
	{ { "address", FORM_HEX }, { "problem", .names = &memory_names },
	  { "access", FORM_BITS, &access_names } },
	.derive = derive_writing_rights,
	.advise = advise_on_memory,
};

static const struct explanation REGION_IN_USE = {
	"The region with key {key} cannot be deregistered while windows are bound to it ({windows}).",
	"Unbind, invalidate or deallocate the windows first.",
	{ { "key", FORM_HEX }, { "windows" } },
};

static const struct explanation NOT_ON_DEMAND = {
	"A prefetch named the key {key}, whose region is not on demand.",
	"Register the region with IBV_ACCESS_ON_DEMAND. A pinned region needs no prefetch.",
	{ { "key", FORM_HEX } },
};

static const struct explanation RESIZE_TOO_SMALL = {
	"A CQ or an SRQ cannot shrink to {asked} entries while it holds {held}.",
	"Poll the CQ, or let the SRQ's receives be used, before resizing it.",
	{ { "asked" }, { "held" } },
};

static const struct explanation SRQ_FAILED = {
	"An SRQ was queried or modified after it had failed.",
	"Destroy it and its QPs, and create new ones. The program got IBV_EVENT_SRQ_ERR when it failed.",
};

static const struct explanation QP_DRAINING = {
	"The attributes of a QP in SQD cannot change while it has requests in flight.",
	"Wait for IBV_EVENT_SQ_DRAINED, or until ibv_query_qp() shows that sq_draining is 0.",
};

static const struct explanation BAD_SOURCE_GID = {
	"The GID at index {sgid_index} cannot be the source of packets to {gid} ({errno}).",
	"Choose an sgid_index of the same IP version as the destination. ENODEV means that the GID's netdev has gone.",
	{ {}, {}, { "sgid_index" }, { "errno", FORM_ERRNO } },
	.derive = derive_gid,
};

static const struct explanation JOIN_FAILED = {
	"A QP could not join the multicast group {gid} ({errno}).",
	"ENOMEM means too little memory, or that the device has its {most} attachments already. ENODEV means that the netdev lacks that IP version.",
	{ {}, {}, { "errno", FORM_ERRNO }, { "most" } },
	.derive = derive_gid,
};

static const struct explanation NOT_ATTACHED = {
	"A QP cannot leave the multicast group {gid}, because it is not attached to it.",
	"Detach with the GID that the QP was attached with, and only once for each attach.",
	.derive = derive_gid,
};

static const struct explanation PROVIDER_ABI = {
	"The device could not exchange {needed} bytes with the provider, whose buffer had {given} ({errno}).",
	"Use the rxe provider of rdma-core 39 or later. EFAULT means that the buffer's address was bad.",
	{ { "needed" }, { "given" }, { "errno", FORM_ERRNO } },
};

static const struct explanation XRC_SRQ = {
	"An XRC request from {peer} named the SRQ {srq_num}, which {problem}.",
	"Set remote_srqn to what ibv_get_srq_num() gives here, for an SRQ in the receive QP's domain. Reads, writes and atomics need it too.",
	{ { "srq_num" }, { "problem", .names = &xrc_names } },
};

static const struct explanation PEER_XRC_SRQ = {
	"The peer {peer} refused the {opcode} at PSN {psn}, because its XRC domain has no SRQ {srq_num}.",
	"Set remote_srqn to what ibv_get_srq_num() gives at the peer. Reads, writes and atomics need it too.",
	{ { "psn" }, { "opcode", .names = &wr_opcode_names }, { "srq_num" } },
};

static const struct explanation BAD_DMABUF = {
	"File descriptor {fd} cannot be registered, because it {problem} ({errno}).",
	"This device copies with the CPU, so it needs a dma-buf that the kernel can map, such as a udmabuf of ordinary pages.",
	{ { "fd" }, { "problem", .names = &dmabuf_names }, { "errno", FORM_ERRNO } },
};

static const struct explanation DOMAIN_IN_USE = {
	"A domain cannot be freed while it is in use; its queues and parent domains number {users}.",
	"Destroy those first.",
	{ { "users" } },
};

/* A reason without an explanation does not compile. */
#define REASON(number, id, name) \
	[number] = { name, &(id) },

static const struct {
	const char *name;
	const struct explanation *explanation;
} reasons[] = { RXE_LIKE_REASONS(REASON) };

const struct names reason_names = { NAMES("reason", reasons), { "RXE_LIKE_REASON_" } };

const struct explanation *explanation_of(uint64_t reason)
{
	static const struct explanation unknown = {
		"The module gave the reason {vendor_err}, which this command does not know.",
		"Install the command that came with the module.",
	};

	return name_of(&reason_names, reason) ? reasons[reason].explanation : &unknown;
}
