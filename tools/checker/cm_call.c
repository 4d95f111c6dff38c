// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The lives of rdma_cm ids, and the calls on them that fail. */
#include "cm.h"
#include "cm_call.h"
#include "listener.h"
#include "object.h"

static void before_drain(struct cm_call *call)
{
	struct site *site = site_here();
	struct object *object;

	check_lock();
	object = call->purpose == CM_DESTROY ? object_find(call->id) : NULL;
	if (object)
		object_drop_destroyed(object);
	call->hang = cm_before_drain(call->id, site);
	check_unlock();
}

/* librdmacm goes on to destroy a NULL QP. */
static void note_missing_qp(void)
{
	struct site *site = site_here();

	check_lock();
	report(NOTE(FAILED_REQUEST, NULL, { "called", site }),
	       "rdma_destroy_qp() was given an id that has no QP.");
	check_unlock();
}

bool cm_call_begin(struct cm_call *call)
{
	const struct rdma_cm_id *id = call->id;

	if (!id)
		return true;
	if (is_destroyed(id, call->function) ||
	    (call->purpose != CM_DESTROY_QP && is_destroyed(id->channel, call->function)))
		return false;
	call->is_datagram = id->qp_type == IBV_QPT_UD;
	call->port = id->route.addr.src_sin.sin_port;
	switch (call->purpose) {
	case CM_LISTEN:
		listener_begin(call->port);
		break;
	case CM_CONNECT:
		listener_await(id->route.addr.dst_sin.sin_port);
		break;
	case CM_MIGRATE:
	case CM_DESTROY:
		before_drain(call);
		break;
	case CM_DESTROY_QP:
		if (!id->qp)
			note_missing_qp();
		break;
	default:
		break;
	}
	return true;
}

static void quarantine_id(struct rdma_cm_id *id)
{
	struct site *site = site_here();

	memset(id, FREED_BYTE, sizeof(*id));
	check_lock();
	object_end_destroy(object_create_unseen(OBJECT_CM_ID, id), site, 0);
	check_unlock();
}

/* The kernel refuses too much private data with EINVAL, and says nothing of the cause. */
static void explain_failure(const struct cm_call *call, int err)
{
	/* What the InfiniBand CM's messages hold, less rdma_cm's header in a request. */
	static const struct {
		uint8_t connected, datagram;
	} limits[CM_OTHER + 1] = {
		[CM_CONNECT]	= { 56, 180 },
		[CM_ACCEPT]	= { 196, 136 },
		[CM_REJECT]	= { 148, 136 },
	};
	size_t limit = call->is_datagram ? limits[call->purpose].datagram :
					   limits[call->purpose].connected;
	struct site *site;

	if (err != EINVAL || call->private_data <= limit) {
		note_failure(call->function, err);
		return;
	}
	site = site_here();
	check_lock();
	report(FINDING(PRIVATE_DATA, NULL, { "called", site }),
	       "%s() failed: it was given %zu bytes of private data, and can send %zu.",
	       call->function, call->private_data, limit);
	check_unlock();
}

void cm_call_end(struct cm_call *call, int err)
{
	if (call->purpose == CM_LISTEN)
		listener_end(call->port);
	check_lock();
	withdraw(&call->hang);
	if (call->purpose == CM_REJECT)
		connection_ended();
	check_unlock();
	if (call->is_spared)
		quarantine_id(call->id);
	if (err && err != EAGAIN)
		explain_failure(call, err);
	if (err)
		errno = err;
}
