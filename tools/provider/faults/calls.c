// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fails the functions of libibverbs and librdmacm that reach no provider, for a fault rule or for
 * a trial. They are intercepted only in a process that finds one of the two when it lists or opens
 * its devices.
 */
#include <rdma/rdma_cma.h>

#include "faults/calls.h"
#include "faults/faults.h"
#include "faults/rebind.h"
#include "faults/trial.h"
#include "report.h"

#define VERB(name)	RXE_LIKE_VERB_##name
#define INTERCEPTED	(BIT_ULL(VERB(CM_ROUTE_ERROR) + 1) - BIT_ULL(VERB(QUERY_GID)))
#define BIT_ULL(n)	(1ULL << (n))

#define IBVERBS(X)										\
	X(_ibv_query_gid_ex) X(_ibv_query_gid_table) X(ibv_query_gid) X(ibv_get_cq_event)	\
	X(ibv_create_comp_channel) X(ibv_destroy_comp_channel)
#define RDMACM(X)										\
	X(rdma_create_event_channel) X(rdma_destroy_event_channel) X(rdma_create_id)		\
	X(rdma_destroy_id) X(rdma_bind_addr) X(rdma_listen) X(rdma_resolve_addr)		\
	X(rdma_resolve_route) X(rdma_connect) X(rdma_accept) X(rdma_join_multicast)		\
	X(rdma_join_multicast_ex) X(rdma_get_cm_event)
#define ADDRESS(name)	(&name)
#define POINTER(name)	typeof(ADDRESS(name)) name;

static struct { IBVERBS(POINTER) RDMACM(POINTER) } next;

static uint64_t failing_verbs_at(const char *sysfs_path)
{
	char mask[24];

	return ibv_read_sysfs_file(sysfs_path, "failing_verbs", mask, sizeof(mask)) > 0 ?
	       strtoull(mask, NULL, 16) : 0;
}

/* A call that has no device yet may end up on any, so the rules of each apply to it. */
static int ask_every_device(enum rxe_like_verb verb)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int err = 0;

	for (struct ibv_device **device = devices; devices && *device && !err; device++) {
		struct ibv_context *ibctx;

		if (!private_owns(*device) ||
		    !(failing_verbs_at((*device)->ibdev_path) & BIT_ULL(verb)))
			continue;
		ibctx = ibv_open_device(*device);
		if (ibctx) {
			err = ask_rules(ibctx, verb, 0);
			ibv_close_device(ibctx);
		}
	}
	if (devices)
		ibv_free_device_list(devices);
	return err;
}

/* Returns the error of the program's @call, which is then in errno too, or 0. */
static int error_of(const char *call, enum rxe_like_verb verb, struct ibv_context *ibctx,
		    uint32_t qpn)
{
	int err;

	if (ibctx && !is_our_context(ibctx))
		return 0;
	err = trial_reach(call, ibctx, qpn);
	if (!err && verb)
		err = ibctx ? injected_error(ibctx, verb, 0) : ask_every_device(verb);
	if (err)
		errno = err;
	return err;
}

static int cm_error(const char *call, enum rxe_like_verb verb, struct rdma_cm_id *id)
{
	return id ? error_of(call, verb, id->verbs, id->qp ? id->qp->qp_num : 0) : 0;
}

static int our__ibv_query_gid_ex(struct ibv_context *ibctx, uint32_t port, uint32_t index,
				 struct ibv_gid_entry *entry, uint32_t flags, size_t size)
{
	return error_of("ibv_query_gid", VERB(QUERY_GID), ibctx, 0) ?:
	       next._ibv_query_gid_ex(ibctx, port, index, entry, flags, size);
}

static ssize_t our__ibv_query_gid_table(struct ibv_context *ibctx, struct ibv_gid_entry *entries,
					size_t count, uint32_t flags, size_t size)
{
	return -error_of("ibv_query_gid", VERB(QUERY_GID), ibctx, 0) ?:
	       next._ibv_query_gid_table(ibctx, entries, count, flags, size);
}

static int our_ibv_query_gid(struct ibv_context *ibctx, uint8_t port, int index, union ibv_gid *gid)
{
	return error_of("ibv_query_gid", VERB(QUERY_GID), ibctx, 0) ? -1 :
	       next.ibv_query_gid(ibctx, port, index, gid);
}

static int our_ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq,
				void **context)
{
	return error_of("ibv_get_cq_event", VERB(GET_CQ_EVENT), channel->context, 0) ? -1 :
	       next.ibv_get_cq_event(channel, cq, context);
}

static struct ibv_comp_channel *our_ibv_create_comp_channel(struct ibv_context *ibctx)
{
	static const char call[] = "ibv_create_comp_channel";
	struct ibv_comp_channel *channel = error_of(call, VERB(CREATE_COMP_CHANNEL), ibctx, 0) ?
					   NULL : next.ibv_create_comp_channel(ibctx);

	trial_note_created(call, channel);
	return channel;
}

static int our_ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	int err = next.ibv_destroy_comp_channel(channel);

	if (!err || err == EIO)
		trial_note_destroyed(channel);
	return err;
}

/* No rule has this, because a program's first call of it is what loads the provider. */
static struct rdma_event_channel *our_rdma_create_event_channel(void)
{
	static const char call[] = "rdma_create_event_channel";
	struct rdma_event_channel *channel = error_of(call, VERB(UNSPEC), NULL, 0) ?
					     NULL : next.rdma_create_event_channel();

	trial_note_created(call, channel);
	return channel;
}

static void our_rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	trial_note_destroyed(channel);
	next.rdma_destroy_event_channel(channel);
}

static int our_rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id,
			      void *context, enum rdma_port_space space)
{
	static const char call[] = "rdma_create_id";

	if (error_of(call, VERB(RDMA_CREATE_ID), NULL, 0) ||
	    next.rdma_create_id(channel, id, context, space))
		return -1;
	trial_note_created(call, *id);
	return 0;
}

static int our_rdma_destroy_id(struct rdma_cm_id *id)
{
	trial_note_destroyed(id);
	return next.rdma_destroy_id(id);
}

/* A function whose first parameter is the rdma_cm_id @id. */
#define WITH_ID(name, verb, parameters, ...)						\
	static int our_##name parameters						\
	{										\
		return cm_error(#name, VERB(verb), id) ? -1 : next.name(__VA_ARGS__);	\
	}

WITH_ID(rdma_bind_addr, RDMA_BIND_ADDR, (struct rdma_cm_id *id, struct sockaddr *to), id, to)
WITH_ID(rdma_listen, RDMA_LISTEN, (struct rdma_cm_id *id, int backlog), id, backlog)
WITH_ID(rdma_resolve_addr, RDMA_RESOLVE_ADDR,
	(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to, int ms),
	id, from, to, ms)
WITH_ID(rdma_resolve_route, RDMA_RESOLVE_ROUTE, (struct rdma_cm_id *id, int ms), id, ms)
WITH_ID(rdma_connect, RDMA_CONNECT, (struct rdma_cm_id *id, struct rdma_conn_param *how), id, how)
WITH_ID(rdma_accept, RDMA_ACCEPT, (struct rdma_cm_id *id, struct rdma_conn_param *how), id, how)
WITH_ID(rdma_join_multicast, RDMA_JOIN_MULTICAST,
	(struct rdma_cm_id *id, struct sockaddr *group, void *context), id, group, context)
WITH_ID(rdma_join_multicast_ex, RDMA_JOIN_MULTICAST,
	(struct rdma_cm_id *id, struct rdma_cm_join_mc_attr_ex *how, void *context),
	id, how, context)

/* The peer has no part in resolving, so its success can be turned into a failure afterwards. */
static const struct {
	const char *name;
	enum rxe_like_verb verb;
	enum rdma_cm_event_type success, failure;
} resolutions[] = {
	{ "RDMA_CM_EVENT_ADDR_RESOLVED", VERB(CM_ADDR_ERROR),
	  RDMA_CM_EVENT_ADDR_RESOLVED, RDMA_CM_EVENT_ADDR_ERROR },
	{ "RDMA_CM_EVENT_ROUTE_RESOLVED", VERB(CM_ROUTE_ERROR),
	  RDMA_CM_EVENT_ROUTE_RESOLVED, RDMA_CM_EVENT_ROUTE_ERROR },
};

static int our_rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **got)
{
	struct rdma_cm_event *event;

	if (next.rdma_get_cm_event(channel, got))
		return -1;
	event = *got;
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		trial_note_created("RDMA_CM_EVENT_CONNECT_REQUEST", event->id);
	for (size_t i = 0; i < ARRAY_SIZE(resolutions); i++) {
		if (event->event != resolutions[i].success)
			continue;
		event->status = -cm_error(resolutions[i].name, resolutions[i].verb, event->id);
		if (event->status)
			event->event = resolutions[i].failure;
	}
	return 0;
}

#define BINDING(library, name)	{ #name, library, our_##name, (void **)&next.name },
#define IN_IBVERBS(name)	BINDING("libibverbs.so.1", name)
#define IN_RDMACM(name)		BINDING("librdmacm.so.1", name)

static const struct binding bindings[] = { IBVERBS(IN_IBVERBS) RDMACM(IN_RDMACM) {} };

void calls_intercept(uint64_t failing_verbs)
{
	if (trial_join() || failing_verbs & INTERCEPTED)
		rebind(bindings);
}

void faults_meet_device(const char *sysfs_path)
{
	calls_intercept(failing_verbs_at(sysfs_path));
}
