/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Part of verbs_exp.h: describing a device and its GIDs, and resource domains. */

enum ibv_exp_atomic_cap {
	IBV_EXP_ATOMIC_NONE		= IBV_ATOMIC_NONE,
	IBV_EXP_ATOMIC_HCA		= IBV_ATOMIC_HCA,
	IBV_EXP_ATOMIC_GLOB		= IBV_ATOMIC_GLOB,
	IBV_EXP_ATOMIC_HCA_REPLY_BE	= 64,
};

/* The low half of exp_device_cap_flags is device_cap_flags. */
enum ibv_exp_device_cap_flags {
	IBV_EXP_DEVICE_XRC			= IBV_DEVICE_XRC,
	IBV_EXP_DEVICE_MEM_WINDOW		= IBV_DEVICE_MEM_WINDOW,
	IBV_EXP_DEVICE_MEM_MGT_EXTENSIONS	= IBV_DEVICE_MEM_MGT_EXTENSIONS,
	IBV_EXP_DEVICE_DC_TRANSPORT		= IBV_EXP_START_FLAG << 0,
	IBV_EXP_DEVICE_EXT_ATOMICS		= IBV_EXP_START_FLAG << 4,
	IBV_EXP_DEVICE_NOP			= IBV_EXP_START_FLAG << 5,
	IBV_EXP_DEVICE_UMR			= IBV_EXP_START_FLAG << 6,
	IBV_EXP_DEVICE_ODP			= IBV_EXP_START_FLAG << 7,
	IBV_EXP_DEVICE_EXT_MASKED_ATOMICS	= IBV_EXP_START_FLAG << 14,
	IBV_EXP_DEVICE_CROSS_CHANNEL		= IBV_EXP_START_FLAG << 28,
};

enum ibv_exp_device_attr_comp_mask {
	IBV_EXP_DEVICE_ATTR_WITH_TIMESTAMP_MASK		= 1 << 1,
	IBV_EXP_DEVICE_ATTR_WITH_HCA_CORE_CLOCK		= 1 << 2,
	IBV_EXP_DEVICE_ATTR_EXP_CAP_FLAGS		= 1 << 3,
	IBV_EXP_DEVICE_DC_RD_REQ			= 1 << 4,
	IBV_EXP_DEVICE_DC_RD_RES			= 1 << 5,
	IBV_EXP_DEVICE_ATTR_INLINE_RECV_SZ		= 1 << 6,
	IBV_EXP_DEVICE_ATTR_EXT_ATOMIC_ARGS		= 1 << 8,
	IBV_EXP_DEVICE_ATTR_UMR				= 1 << 9,
	IBV_EXP_DEVICE_ATTR_ODP				= 1 << 10,
	IBV_EXP_DEVICE_ATTR_MAX_DCT			= 1 << 11,
	IBV_EXP_DEVICE_ATTR_MAX_CTX_RES_DOMAIN		= 1 << 12,
	IBV_EXP_DEVICE_ATTR_MASKED_ATOMICS		= 1 << 19,
	IBV_EXP_DEVICE_ATTR_TUNNEL_OFFLOADS_CAPS	= 1 << 28,
	IBV_EXP_DEVICE_ATTR_MAX_DM_SIZE			= 1 << 29,
	IBV_EXP_DEVICE_ATTR_TUNNELED_ATOMIC		= 1 << 30,
};

/* Programs ask for everything with this, less 1. */
#define IBV_EXP_DEVICE_ATTR_RESERVED	(1ULL << 32)

enum ibv_exp_tunneled_atomic_caps {
	IBV_EXP_TUNNELED_ATOMIC_SUPPORTED = 1,
};

enum ibv_exp_odp_cap_bits {
	IBV_EXP_ODP_SUPPORT		= IBV_ODP_SUPPORT,
	IBV_EXP_ODP_SUPPORT_IMPLICIT	= IBV_ODP_SUPPORT_IMPLICIT,
	IBV_EXP_ODP_SUPPORT_SEND	= IBV_ODP_SUPPORT_SEND,
	IBV_EXP_ODP_SUPPORT_RECV	= IBV_ODP_SUPPORT_RECV,
	IBV_EXP_ODP_SUPPORT_WRITE	= IBV_ODP_SUPPORT_WRITE,
	IBV_EXP_ODP_SUPPORT_READ	= IBV_ODP_SUPPORT_READ,
	IBV_EXP_ODP_SUPPORT_ATOMIC	= IBV_ODP_SUPPORT_ATOMIC,
	IBV_EXP_ODP_SUPPORT_SRQ_RECV	= IBV_ODP_SUPPORT_SRQ_RECV,
};

/* In a set of sizes, bit n stands for 2^n bytes. */
struct ibv_exp_ext_atomics_params {
	uint64_t log_atomic_arg_sizes;		/* those whose result is in host order */
	uint32_t max_fa_bit_boundary, log_max_atomic_inline;
};

struct ibv_exp_masked_atomic_params {
	uint32_t max_fa_bit_boundary, log_max_atomic_inline;
	uint64_t masked_log_atomic_arg_sizes;
	uint64_t masked_log_atomic_arg_sizes_network_endianness;
};

struct ibv_exp_umr_caps {
	uint32_t max_klm_list_size, max_send_wqe_inline_klms;
	uint32_t max_umr_recursion_depth, max_umr_stride_dimension;
};

struct ibv_exp_odp_caps {
	uint64_t general_odp_caps;
	struct {
		uint32_t rc_odp_caps, uc_odp_caps, ud_odp_caps;
		uint32_t dc_odp_caps, xrc_odp_caps, raw_eth_odp_caps;
	} per_transport_caps;
};

struct ibv_exp_device_attr {
	/* These have the layout of struct ibv_device_attr. */
	char fw_ver[64];
	uint64_t node_guid, sys_image_guid, max_mr_size, page_size_cap;
	uint32_t vendor_id, vendor_part_id, hw_ver;
	int max_qp, max_qp_wr, reserved, max_sge, max_sge_rd, max_cq, max_cqe, max_mr, max_pd;
	int max_qp_rd_atom, max_ee_rd_atom, max_res_rd_atom;
	int max_qp_init_rd_atom, max_ee_init_rd_atom;
	enum ibv_exp_atomic_cap exp_atomic_cap;
	int max_ee, max_rdd, max_mw, max_raw_ipv6_qp, max_raw_ethy_qp;
	int max_mcast_grp, max_mcast_qp_attach, max_total_mcast_qp_attach;
	int max_ah, max_fmr, max_map_per_fmr, max_srq, max_srq_wr, max_srq_sge;
	uint16_t max_pkeys;
	uint8_t local_ca_ack_delay, phys_port_cnt;

	uint32_t comp_mask;
	uint64_t timestamp_mask, hca_core_clock, exp_device_cap_flags;
	int max_dc_req_rd_atom, max_dc_res_rd_atom, inline_recv_sz, max_dct, max_ctx_res_domain;
	struct ibv_exp_ext_atomics_params ext_atom;
	struct ibv_exp_masked_atomic_params masked_atomic;
	struct ibv_exp_umr_caps umr_caps;
	struct ibv_exp_odp_caps odp_caps;
	uint32_t tunnel_offloads_caps, tunneled_atomic_caps;
	uint64_t max_dm_size, comp_mask_2;
};

/* As from a ConnectX, each word of a result that has several is big-endian. */
#define RXE_LIKE_EXP_BIG_ENDIAN_WIDTHS	(RXE_LIKE_WIDTHS & ~15)

static inline void rxe_like_exp_describe_atomics(struct ibv_exp_device_attr *attr)
{
	struct ibv_exp_masked_atomic_params *masked = &attr->masked_atomic;

	attr->exp_device_cap_flags |= IBV_EXP_DEVICE_EXT_ATOMICS |
				      IBV_EXP_DEVICE_EXT_MASKED_ATOMICS;
	masked->max_fa_bit_boundary = 8 * RXE_LIKE_MAX_WIDTH;
	masked->log_max_atomic_inline = __builtin_ctz(RXE_LIKE_MAX_WIDTH);
	masked->masked_log_atomic_arg_sizes = RXE_LIKE_WIDTHS;
	masked->masked_log_atomic_arg_sizes_network_endianness = RXE_LIKE_EXP_BIG_ENDIAN_WIDTHS;
	attr->ext_atom.max_fa_bit_boundary = masked->max_fa_bit_boundary;
	attr->ext_atom.log_max_atomic_inline = masked->log_max_atomic_inline;
	attr->ext_atom.log_atomic_arg_sizes = RXE_LIKE_WIDTHS & ~RXE_LIKE_EXP_BIG_ENDIAN_WIDTHS;
}

/* Fills in every member, whatever comp_mask asks for. What the device lacks is 0. */
static inline int ibv_exp_query_device(struct ibv_context *context,
				       struct ibv_exp_device_attr *attr)
{
	uint32_t asked = attr->comp_mask;
	struct ibv_device_attr_ex ex;
	int err = ibv_query_device_ex(context, NULL, &ex);

	if (err)
		return err;
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, &ex.orig_attr, offsetof(struct ibv_exp_device_attr, comp_mask));
	attr->comp_mask = asked;
	attr->timestamp_mask = ex.completion_timestamp_mask;
	attr->hca_core_clock = ex.hca_core_clock;
	attr->exp_device_cap_flags = ex.orig_attr.device_cap_flags;
	attr->max_ctx_res_domain = __INT_MAX__;
	attr->max_dm_size = ex.max_dm_size;
	attr->odp_caps.general_odp_caps = ex.odp_caps.general_caps;
	attr->odp_caps.per_transport_caps.rc_odp_caps = ex.odp_caps.per_transport_caps.rc_odp_caps;
	attr->odp_caps.per_transport_caps.uc_odp_caps = ex.odp_caps.per_transport_caps.uc_odp_caps;
	attr->odp_caps.per_transport_caps.ud_odp_caps = ex.odp_caps.per_transport_caps.ud_odp_caps;
	attr->odp_caps.per_transport_caps.xrc_odp_caps = ex.xrc_odp_caps;
	if (ex.odp_caps.general_caps & IBV_ODP_SUPPORT)
		attr->exp_device_cap_flags |= IBV_EXP_DEVICE_ODP;
	if (rxe_like_has_our_ids(&ex.orig_attr) && ex.orig_attr.atomic_cap != IBV_ATOMIC_NONE)
		rxe_like_exp_describe_atomics(attr);
	return 0;
}

enum ibv_exp_roce_gid_type {
	IBV_EXP_IB_ROCE_V1_GID_TYPE,
	IBV_EXP_ROCE_V2_GID_TYPE,
	IBV_EXP_ROCE_V1_5_GID_TYPE,
};

enum ibv_exp_query_gid_attr_comp_mask {
	IBV_EXP_QUERY_GID_ATTR_TYPE	= 1 << 0,
	IBV_EXP_QUERY_GID_ATTR_GID	= 1 << 1,
};

struct ibv_exp_gid_attr {
	uint32_t comp_mask;
	enum ibv_exp_roce_gid_type type;
	union ibv_gid gid;
};

static inline int ibv_exp_query_gid_attr(struct ibv_context *context, uint8_t port_num,
					 unsigned int index, struct ibv_exp_gid_attr *attr)
{
	struct ibv_gid_entry entry;
	int err = ibv_query_gid_ex(context, port_num, index, &entry, 0);

	if (err)
		return err;
	attr->type = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? IBV_EXP_ROCE_V2_GID_TYPE :
							      IBV_EXP_IB_ROCE_V1_GID_TYPE;
	attr->gid = entry.gid;
	return 0;
}

/* A resource domain only lets a NIC's provider save locks and doorbells. Here it has no effect. */
struct ibv_exp_res_domain {
	struct ibv_context *context;
};

enum ibv_exp_thread_model {
	IBV_EXP_THREAD_SAFE,
	IBV_EXP_THREAD_UNSAFE,
	IBV_EXP_THREAD_SINGLE,
};

enum ibv_exp_msg_model {
	IBV_EXP_MSG_DEFAULT,
	IBV_EXP_MSG_LOW_LATENCY,
	IBV_EXP_MSG_HIGH_BW,
	IBV_EXP_MSG_FORCE_LOW_LATENCY,
};

enum ibv_exp_res_domain_init_attr_comp_mask {
	IBV_EXP_RES_DOMAIN_THREAD_MODEL	= 1 << 0,
	IBV_EXP_RES_DOMAIN_MSG_MODEL	= 1 << 1,
};

struct ibv_exp_res_domain_init_attr {
	uint32_t comp_mask;
	enum ibv_exp_thread_model thread_model;
	enum ibv_exp_msg_model msg_model;
};

struct ibv_exp_destroy_res_domain_attr {
	uint32_t comp_mask;
};

static inline struct ibv_exp_res_domain *
ibv_exp_create_res_domain(struct ibv_context *context, struct ibv_exp_res_domain_init_attr *attr)
{
	uint32_t known = IBV_EXP_RES_DOMAIN_THREAD_MODEL | IBV_EXP_RES_DOMAIN_MSG_MODEL;
	struct ibv_exp_res_domain *domain;

	if (rxe_like_exp_lacks(context, RXE_LIKE_ARG_COMP_MASK, attr->comp_mask & ~known))
		return NULL;
	domain = (struct ibv_exp_res_domain *)malloc(sizeof(*domain));
	if (domain)
		domain->context = context;
	return domain;
}

static inline int ibv_exp_destroy_res_domain(struct ibv_context *context,
					     struct ibv_exp_res_domain *domain,
					     struct ibv_exp_destroy_res_domain_attr *attr)
{
	free(domain);
	return 0;
}
