// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The names of numbers. Those of the module come from the lists in its uapi headers;
 * this file adds other spellings, and the names of libibverbs' constants.
 */
#include <infiniband/verbs.h>

#include "rxe_like_abi.h"
#include "rxe_like_netlink.h"
#include "rxe_like_reason.h"
#include "util/vocabulary.h"

static const char *const access_rights[] = {
	"local_write", "remote_write", "remote_read", "remote_atomic", "mw_bind", "zero_based",
	"on_demand", "hugetlb", "flush_global", "flush_persistent",
};

const struct names access_names = { NAMES("access", access_rights) };

#define ACTION_NAME(id, name) \
	[RXE_LIKE_ACTION_##id] = name,

static const char *const actions[] = { RXE_LIKE_ACTIONS(ACTION_NAME) };

const struct names action_names = { NAMES("action", actions), { "RXE_LIKE_ACTION_" } };

#define ARG_NAME(id, name) \
	[RXE_LIKE_ARG_##id] = name,

static const char *const arguments[] = { RXE_LIKE_ARGUMENTS(ARG_NAME) };

const struct names argument_names = { NAMES("argument", arguments) };

static const char *const off_on[] = { "off", "on" };

const struct names batch_names = { NAMES("batch", off_on) };
const struct names shortcut_names = { NAMES("shortcut", off_on) };

static const char *const directions[] = {
	[RXE_LIKE_TX] = "tx",
	[RXE_LIKE_RX] = "rx",
};

static const struct alias direction_aliases[] = {
	{ "out", RXE_LIKE_TX },
	{ "in", RXE_LIKE_RX },
	{}
};

const struct names direction_names = {
	NAMES("direction", directions), { "RXE_LIKE_" }, direction_aliases
};

#define EVENT_NAME(id, name) \
	[RXE_LIKE_EVENT_##id] = name,

static const char *const events[] = { RXE_LIKE_EVENTS(EVENT_NAME) };

static const struct alias event_aliases[] = {
	{ "port_err", RXE_LIKE_EVENT_PORT_DOWN },
	{ "port_active", RXE_LIKE_EVENT_PORT_UP },
	{ "cq_err", RXE_LIKE_EVENT_CQ_FATAL },
	{ "srq_err", RXE_LIKE_EVENT_SRQ_FATAL },
	{}
};

const struct names event_names = {
	NAMES("event", events), { "IBV_EVENT_", "IB_EVENT_", "RXE_LIKE_EVENT_" }, event_aliases
};

#define LIMIT_NAME(id, name, ...) \
	[RXE_LIKE_LIMIT_##id] = name,

static const char *const limits[] = { RXE_LIKE_LIMITS(LIMIT_NAME) };

const struct names limit_names = { NAMES("limit", limits) };

static const char *const loopbacks[] = { "internal", "wire" };

const struct names loopback_names = { NAMES("loopback", loopbacks) };

#define OP_NAME(id, name) \
	[RXE_LIKE_OP_##id] = name,

static const char *const opcodes[] = { RXE_LIKE_OPS(OP_NAME) };

const struct names opcode_names = { NAMES("opcode", opcodes), { "RXE_LIKE_OP_" } };

static const char *const ports[] = { "down", "active" };

const struct names port_names = { NAMES("port", ports) };

static const char *const qp_attrs[] = {
	"IBV_QP_STATE", "IBV_QP_CUR_STATE", "IBV_QP_EN_SQD_ASYNC_NOTIFY", "IBV_QP_ACCESS_FLAGS",
	"IBV_QP_PKEY_INDEX", "IBV_QP_PORT", "IBV_QP_QKEY", "IBV_QP_AV", "IBV_QP_PATH_MTU",
	"IBV_QP_TIMEOUT", "IBV_QP_RETRY_CNT", "IBV_QP_RNR_RETRY", "IBV_QP_RQ_PSN",
	"IBV_QP_MAX_QP_RD_ATOMIC", "IBV_QP_ALT_PATH", "IBV_QP_MIN_RNR_TIMER", "IBV_QP_SQ_PSN",
	"IBV_QP_MAX_DEST_RD_ATOMIC", "IBV_QP_PATH_MIG_STATE", "IBV_QP_CAP", "IBV_QP_DEST_QPN",
};

const struct names qp_attr_names = { NAMES("attribute", qp_attrs) };

static const char *const qp_states[] = {
	[IBV_QPS_RESET]	= "RESET",
	[IBV_QPS_INIT]	= "INIT",
	[IBV_QPS_RTR]	= "RTR",
	[IBV_QPS_RTS]	= "RTS",
	[IBV_QPS_SQD]	= "SQD",
	[IBV_QPS_SQE]	= "SQE",
	[IBV_QPS_ERR]	= "ERR",
};

const struct names qp_state_names = { NAMES("state", qp_states) };

static const char *const qp_types[] = {
	[1]		= "GSI",
	[IBV_QPT_RC]	= "RC",
	[IBV_QPT_UC]	= "UC",
	[IBV_QPT_UD]	= "UD",
	[IBV_QPT_XRC_SEND] = "XRC_SEND",
	[IBV_QPT_XRC_RECV] = "XRC_RECV",
};

const struct names qp_type_names = { NAMES("type", qp_types) };

static const char *const statuses[] = {
	[IBV_WC_LOC_LEN_ERR]		= "loc_len_err",
	[IBV_WC_LOC_QP_OP_ERR]		= "loc_qp_op_err",
	[IBV_WC_LOC_EEC_OP_ERR]		= "loc_eec_op_err",
	[IBV_WC_LOC_PROT_ERR]		= "loc_prot_err",
	[IBV_WC_WR_FLUSH_ERR]		= "wr_flush_err",
	[IBV_WC_MW_BIND_ERR]		= "mw_bind_err",
	[IBV_WC_BAD_RESP_ERR]		= "bad_resp_err",
	[IBV_WC_LOC_ACCESS_ERR]		= "loc_access_err",
	[IBV_WC_REM_INV_REQ_ERR]	= "rem_inv_req_err",
	[IBV_WC_REM_ACCESS_ERR]		= "rem_access_err",
	[IBV_WC_REM_OP_ERR]		= "rem_op_err",
	[IBV_WC_RETRY_EXC_ERR]		= "retry_exc_err",
	[IBV_WC_RNR_RETRY_EXC_ERR]	= "rnr_retry_exc_err",
	[IBV_WC_LOC_RDD_VIOL_ERR]	= "loc_rdd_viol_err",
	[IBV_WC_REM_INV_RD_REQ_ERR]	= "rem_inv_rd_req_err",
	[IBV_WC_REM_ABORT_ERR]		= "rem_abort_err",
	[IBV_WC_INV_EECN_ERR]		= "inv_eecn_err",
	[IBV_WC_INV_EEC_STATE_ERR]	= "inv_eec_state_err",
	[IBV_WC_FATAL_ERR]		= "fatal_err",
	[IBV_WC_RESP_TIMEOUT_ERR]	= "resp_timeout_err",
	[IBV_WC_GENERAL_ERR]		= "general_err",
};

const struct names status_names = { NAMES("status", statuses), { "IBV_WC_", "IB_WC_" } };

#define VERB_NAME(id, name) \
	[RXE_LIKE_VERB_##id] = name,

static const char *const verbs[] = { RXE_LIKE_VERBS(VERB_NAME) };

static const struct alias verb_aliases[] = {
	{ "reg_mr_iova", RXE_LIKE_VERB_REG_MR },
	{ "alloc_cq", RXE_LIKE_VERB_CREATE_CQ },
	{ "create_cq_ex", RXE_LIKE_VERB_CREATE_CQ },
	{ "create_srq_ex", RXE_LIKE_VERB_CREATE_SRQ },
	{ "query_device_ex", RXE_LIKE_VERB_QUERY_DEVICE },
	{ "query_gid_ex", RXE_LIKE_VERB_QUERY_GID },
	{ "rdma_create_qp", RXE_LIKE_VERB_CREATE_QP },
	{ "create_qp_ex", RXE_LIKE_VERB_CREATE_QP },
	{}
};

const struct names verb_names = {
	NAMES("verb", verbs), { "ibv_", "ib_", "RXE_LIKE_VERB_" }, verb_aliases
};

#define WR_NAME(number, name, kind, unused) [number] = name,

static const char *const wr_opcodes[] = { RXE_LIKE_WR_OPCODES(WR_NAME, 0) };

static const struct alias wr_opcode_aliases[] = {
	{ "masked_cmp_swp", RXE_LIKE_WR_MASKED_CMP_SWP },
	{ "masked_fetch_add", RXE_LIKE_WR_MASKED_FETCH_ADD },
	{}
};

const struct names wr_opcode_names = {
	NAMES("opcode", wr_opcodes), { "IBV_WR_", "IB_WR_", "RXE_LIKE_WR_" }, wr_opcode_aliases
};
