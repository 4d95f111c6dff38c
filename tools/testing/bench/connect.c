// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Create and connect a pair's QPs. RoCE ones are set up by hand, so that the path MTU and the
 * timeouts are ours to choose; iWARP has only the connection manager.
 */

#include <string.h>
#include <strings.h>

#include "pair.h"

#define READS_IN_FLIGHT 16
#define ACK_TIMEOUT 14
#define RESOLVE_TIMEOUT_MS 10000

static int find_gid(const struct end *end, union ibv_gid *gid)
{
	const struct in_addr *address = &end->id->route.addr.src_sin.sin_addr;
	struct ibv_gid_entry entries[256];
	int count = ibv_query_gid_table(end->id->verbs, entries, ARRAY_SIZE(entries), 0);

	*gid = (union ibv_gid){ .raw = { [10] = 0xff, [11] = 0xff } };
	memcpy(&gid->raw[12], address, sizeof(*address));
	for (int i = 0; i < count; i++)
		if (entries[i].gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    !memcmp(&entries[i].gid, gid, sizeof(*gid)))
			return entries[i].gid_index;
	errx(1, "%s has no RoCEv2 GID for its address", end->id->verbs->device->name);
}

static void bring_up(struct ibv_qp *qp, struct ibv_qp_attr attr)
{
	attr.qp_state = IBV_QPS_INIT;
	verb(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	verb(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
			   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	verb(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			   IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

static void aim(const struct job *job, struct end *end, const struct end *peer)
{
	struct ibv_qp_attr attr = {
		.port_num = end->id->port_num,
		.qp_access_flags = PAIR_ACCESS,
		.path_mtu = IBV_MTU_256 + ffs(job->mtu / 256) - 1,
		.max_rd_atomic = READS_IN_FLIGHT,
		.max_dest_rd_atomic = READS_IN_FLIGHT,
		.min_rnr_timer = 12,
		.timeout = ACK_TIMEOUT,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr = { .is_global = 1, .port_num = end->id->port_num, .grh.hop_limit = 64 },
	};
	union ibv_gid own;

	attr.ah_attr.grh.sgid_index = find_gid(end, &own);
	find_gid(peer, &attr.ah_attr.grh.dgid);
	for (size_t i = 0; i < job->qps; i++) {
		attr.dest_qp_num = peer->qps[i]->qp_num;
		bring_up(end->qps[i], attr);
	}
}

static void create_qps(const struct pair *pair, struct end *end)
{
	for (size_t i = 0; i < pair->job->qps; i++) {
		struct ibv_qp_init_attr shape = pair_qp_shape(pair, end);

		end->qps[i] = need(ibv_create_qp(end->pd, &shape));
	}
}

static void connect_roce(struct pair *pair)
{
	create_qps(pair, &pair->initiator);
	create_qps(pair, &pair->target);
	aim(pair->job, &pair->initiator, &pair->target);
	aim(pair->job, &pair->target, &pair->initiator);
}

static struct rdma_cm_id *expect(struct end *end, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	sys(rdma_get_cm_event(end->id->channel, &event));
	if (event->event != type)
		errx(1, "got %s for %s", rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static void attach_qp(const struct pair *pair, struct end *end, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr shape = pair_qp_shape(pair, end);

	sys(rdma_create_qp(id, end->pd, &shape));
	end->qps[0] = id->qp;
}

static void connect_iwarp(struct pair *pair)
{
	struct end *initiator = &pair->initiator, *target = &pair->target;
	struct rdma_conn_param param = {
		.responder_resources = READS_IN_FLIGHT,
		.initiator_depth = READS_IN_FLIGHT,
	};
	struct rdma_cm_id *accepted;

	if (pair->job->qps > 1)
		errx(2, "only one iWARP connection can be measured at a time");

	sys(rdma_listen(target->id, 1));
	sys(rdma_resolve_addr(initiator->id, NULL, rdma_get_local_addr(target->id),
			      RESOLVE_TIMEOUT_MS));
	expect(initiator, RDMA_CM_EVENT_ADDR_RESOLVED);
	sys(rdma_resolve_route(initiator->id, RESOLVE_TIMEOUT_MS));
	expect(initiator, RDMA_CM_EVENT_ROUTE_RESOLVED);
	attach_qp(pair, initiator, initiator->id);
	sys(rdma_connect(initiator->id, &param));

	accepted = expect(target, RDMA_CM_EVENT_CONNECT_REQUEST);
	attach_qp(pair, target, accepted);
	sys(rdma_accept(accepted, &param));
	expect(target, RDMA_CM_EVENT_ESTABLISHED);
	expect(initiator, RDMA_CM_EVENT_ESTABLISHED);
}

void pair_connect(struct pair *pair)
{
	if (pair->iwarp)
		connect_iwarp(pair);
	else
		connect_roce(pair);
}
