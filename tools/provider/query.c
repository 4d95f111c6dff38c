// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Describes the device, its port and its clock. */
#include <stdio.h>

#include "report.h"

#define CLOCK_KHZ	1000000
#define PACED_QPS	(1 << IBV_QPT_RC | 1 << IBV_QPT_UC | 1 << IBV_QPT_UD | \
			 1 << IBV_QPT_XRC_SEND | 1 << IBV_QPT_XRC_RECV)

/* The kernel leaves these out of its answer, because the stock provider cannot use them. */
static void add_extensions(struct ibv_device_attr_ex *attr, const uint32_t *limits)
{
	if (limits[RXE_LIKE_LIMIT_XRCD]) {
		attr->device_cap_flags_ex |= IBV_DEVICE_XRC;
		attr->xrc_odp_caps = attr->odp_caps.per_transport_caps.rc_odp_caps;
	}
	if (limits[RXE_LIKE_LIMIT_TIMESTAMPS]) {
		attr->completion_timestamp_mask = UINT64_MAX;
		attr->hca_core_clock = CLOCK_KHZ;
	}
	if (limits[RXE_LIKE_LIMIT_RATE])
		attr->packet_pacing_caps = (struct ibv_packet_pacing_caps){
			RXE_LIKE_MIN_RATE, limits[RXE_LIKE_LIMIT_RATE], PACED_QPS,
		};
	attr->cq_mod_caps.max_cq_count = limits[RXE_LIKE_LIMIT_CQ_COUNT];
	attr->cq_mod_caps.max_cq_period = limits[RXE_LIKE_LIMIT_CQ_PERIOD];
	attr->max_dm_size = limits[RXE_LIKE_LIMIT_DM_SIZE];
}

int device_query(struct ibv_context *ibctx, const struct ibv_query_device_ex_input *input,
		 struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_ex_query_device_resp resp = {};
	uint32_t limits[RXE_LIKE_LIMIT_END] = {};
	size_t resp_size = sizeof(resp);
	uint64_t version;
	int err;

	err = injected_error(ibctx, RXE_LIKE_VERB_QUERY_DEVICE, 0) ?:
	      cmd.query_device_any(ibctx, input, attr, attr_size, &resp, &resp_size) ?:
	      call_driver(ibctx, QUERY_DEVICE, ATTR_OUT(RXE_LIKE_ATTR_LIMITS, limits));
	if (err)
		return err;
	version = resp.base.fw_ver;
	snprintf(attr->orig_attr.fw_ver, sizeof(attr->orig_attr.fw_ver), "%u.%u.%u",
		 (uint16_t)(version >> 32), (uint16_t)(version >> 16), (uint16_t)version);
	if (limits[RXE_LIKE_LIMIT_XRCD])
		attr->orig_attr.device_cap_flags |= IBV_DEVICE_XRC;
	if (attr_size > offsetof(struct ibv_device_attr_ex, xrc_odp_caps))
		add_extensions(attr, limits);
	return 0;
}

int port_query(struct ibv_context *ibctx, uint8_t port, struct ibv_port_attr *attr)
{
	REQUEST(query_port) req;

	return injected_error(ibctx, RXE_LIKE_VERB_QUERY_PORT, 0) ?:
	       cmd.query_port(ibctx, port, attr, &req, sizeof(req));
}

/* As with mlx5, tv_nsec holds the whole count of ticks. */
int clock_query(struct ibv_context *ibctx, struct ibv_values_ex *values)
{
	uint64_t ticks;
	int err;

	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return unsupported(ibctx, EINVAL, COMP_MASK, values->comp_mask);
	err = call_driver(ibctx, QUERY_DEVICE, ATTR_OUT(RXE_LIKE_ATTR_CLOCK, ticks));
	if (!err && values->comp_mask)
		values->raw_clock = (struct timespec){ .tv_nsec = ticks };
	return err;
}
