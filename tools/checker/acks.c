// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counts the events that the program gets, and foresees the hangs of destroying. */
#include "acks.h"
#include "edge.h"

#define OTHER_ACKNOWLEDGER_MS 5000

/* The others are about a port or the device. */
#define OBJECT_EVENTS								\
	(1 << IBV_EVENT_CQ_ERR | 1 << IBV_EVENT_QP_FATAL | 1 << IBV_EVENT_QP_REQ_ERR |	\
	 1 << IBV_EVENT_QP_ACCESS_ERR | 1 << IBV_EVENT_COMM_EST | 1 << IBV_EVENT_SQ_DRAINED |	\
	 1 << IBV_EVENT_PATH_MIG | 1 << IBV_EVENT_PATH_MIG_ERR | 1 << IBV_EVENT_SRQ_ERR |	\
	 1 << IBV_EVENT_SRQ_LIMIT_REACHED | 1 << IBV_EVENT_QP_LAST_WQE_REACHED)

/* libibverbs calls this from ibv_get_async_event(). */
static void got_async_event(struct ibv_context *ibctx, struct ibv_async_event *event)
{
	struct object *object;

	check_lock();
	edge_on_event(ibctx->async_fd, EDGE_ASYNC);
	object = event->event_type < 32 && OBJECT_EVENTS & 1U << event->event_type ?
		 object_find(event->element.qp) : NULL;
	if (object)
		object->async_events++;
	check_unlock();
}

void acks_wrap(struct provider_ops *ops)
{
	ops->async_event = got_async_event;
}

/* A process that is sure to hang is ended. */
struct place *acks_check(const struct events *events)
{
	int32_t missing = events->got - events->acknowledged;

	if (!missing)
		return NULL;
	if (missing > 0 && !is_only_thread())
		return suspect(FINDING(UNACKED_EVENT, NULL, { "destroyed", events->site },
				       events->origin), OTHER_ACKNOWLEDGER_MS,
			       "Destroying the %s hangs, because one of its events is not acknowledged.",
			       events->what);
	if (missing > 0)
		report(FINDING(UNACKED_EVENT, NULL, { "destroyed", events->site }, events->origin),
		       "Destroying the %s hangs, because one of its events is not acknowledged. No thread can do that, so it is ended.",
		       events->what);
	else
		report(FINDING(OVERACKED_EVENT, NULL, { "destroyed", events->site },
			       events->origin),
		       "Destroying the %s hangs, because the program has acknowledged %u events and got only %u. So it is ended.",
		       events->what, events->acknowledged, events->got);
	_exit(CHECK_STATUS);
}
