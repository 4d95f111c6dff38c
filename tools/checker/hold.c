// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A request is held until its own thread shows that it is waiting: it keeps finding CQs empty, or
 * it sleeps on a file descriptor. Another thread's poll does not count, since that would release
 * it before its poster had done anything wrong.
 *
 * A program may also wait in a way that the checker cannot see, as by spinning on memory. So each
 * request has a deadline, which the device keeps. A site that lets one pass is *hurried* for a
 * while: its requests get a deadline that is only a few system calls away. They are inspected all
 * the same, and no rule here depends on how many requests came before.
 */
#include "hold.h"
#include "inspect.h"
#include "peer.h"
#include "stall.h"

#define MAX_TIMEOUT_NS		(200 * NSEC_PER_MSEC)
#define MIN_TIMEOUT_NS		(4 * NSEC_PER_MSEC)
#define MIN_FIRST_TIMEOUT_NS	(12 * NSEC_PER_MSEC)
/* Sites are hurried for so many times the timeouts that they have cost the program. */
#define HURRY_FACTOR		4
#define MIN_HURRY_NS		(16 * MIN_TIMEOUT_NS)
/* These two are in calls to the device, so that they suit a fast machine and an emulated one. */
#define HURRIED_CALLS		4
#define SLOW_POLL_CALLS		16
/* No NIC has finished by the first poll. A program that asks again is waiting. */
#define OWN_POLLS		2
#define ANY_POLLS		8
#define SLOW_POLLS		8
/* More signalled requests than this start half at a time, so that they can share packets. */
#define ONE_BY_ONE		8

struct queues holding_queues = TAILQ_HEAD_INITIALIZER(holding_queues);

/* The quickest call to the device so far. */
static uint64_t call_ns = 50 * NSEC_PER_USEC;
/* What a new site gets. It shrinks in a program whose waits are often unseen. */
static uint64_t first_timeout_ns = MAX_TIMEOUT_NS;
/* Until then, all sites whose last deadline has passed are hurried. */
static uint64_t hurried_until;

static struct request *newest(const struct queue *queue)
{
	return TAILQ_LAST(&queue->requests, requests);
}

static int call_hold(struct queue *queue, uint32_t first, uint32_t count, uint32_t delay_ns)
{
	struct rxe_like_hold_cmd ask = { first, count, delay_ns, 0 };
	struct ibv_qp *ibqp = queue->object->handle;
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = RXE_LIKE_CHECK_ATTR_HANDLE, .data = ibqp->handle },
		attr_in(RXE_LIKE_CHECK_ATTR_IN, &ask, sizeof(ask)),
	};

	return call_method(ibqp->context, UVERBS_OBJECT_QP, RXE_LIKE_METHOD_HOLD, attrs,
			   ARRAY_SIZE(attrs));
}

/* The device compares a source as it starts the request, and leaves the verdict in the slot. */
void hold_check_source(struct request *request)
{
	if (is_receive(request) || request->queue->object->is_changing ||
	    !load_relaxed(&hold_of(request)->has_changed) || !first_time(&request->is_reported))
		return;
	if (request_shares_with_receive(request) || request_shares_with_peer(request))
		report(NOTE(OVERLAP, work_of(request), { "posted", request->site }),
		       "The request's source changed before the device had read it. Messages land there.");
	else
		report(FINDING(BUFFER_CHANGED, work_of(request), { "posted", request->site }),
		       "The request's source, at %#jx, was written before the device had read it.",
		       (uintmax_t)request->buffers->addr);
}

static bool is_hurried(const struct site *site)
{
	return site->hold.is_overdue && now_ns() < hurried_until;
}

static void hurry(struct site *site)
{
	uint64_t now = now_ns(), lost_ns = site->hold.timeout_ns;

	if (is_hurried(site))
		return;
	site->hold.is_overdue = true;
	hurried_until = MIN(MAX(hurried_until, now) + MAX(HURRY_FACTOR * lost_ns, MIN_HURRY_NS),
			    now + HURRY_FACTOR * MAX_TIMEOUT_NS);
	site->hold.timeout_ns = MAX(lost_ns / 8, MIN_TIMEOUT_NS);
	if (lost_ns > MIN_FIRST_TIMEOUT_NS)
		first_timeout_ns = MAX(first_timeout_ns / 4, MIN_FIRST_TIMEOUT_NS);
}

/* If @request is held, it is the oldest of its queue that is. */
void hold_end(struct request *request)
{
	struct queue *queue = request->queue;

	hold_check_source(request);
	if (!request->is_held)
		return;
	assert(request == queue->held);
	if (!request->is_hurried && !queue->object->is_changing &&
	    hold_of(request)->state == RXE_LIKE_OVERDUE)
		hurry(request->site);
	request->is_held = false;
	request->work.started = runtime.log->tracing ? now_ns() : 0;
	queue->held_signalled -= is_signalled(request);
	queue->held = TAILQ_NEXT(request, in_queue);
	if (!queue->held)
		TAILQ_REMOVE(&holding_queues, queue, holding);
}

/* Learns which requests the device has started or flushed by itself. */
void hold_catch_up(struct queue *queue)
{
	assert_locked();
	while (queue->held && !request_is_unstarted(queue->held))
		hold_end(queue->held);
}

/* @request is the newest of its queue, and is about to be published. */
void hold_prepare(struct request *request)
{
	struct rxe_like_hold *hold = hold_of(request);
	struct queue *queue = request->queue;

	*hold = (struct rxe_like_hold){ .deadline = UINT64_MAX, .state = RXE_LIKE_HELD };
	if (request->count && request->direction != NO_DATA)
		hold->flags = RXE_LIKE_HOLD_PAGES;
	/* A source that an earlier read may yet fill is allowed to change. */
	if (hold->flags && request->direction == FROM_MEMORY && !request->may_change)
		hold->flags |= RXE_LIKE_HOLD_SUM;
	request->is_held = true;
	request->poster = pthread_self();
	queue->held_signalled += is_signalled(request);
	if (queue->held)
		return;
	queue->held = request;
	if (one_in(4))
		TAILQ_INSERT_TAIL(&holding_queues, queue, holding);
	else
		TAILQ_INSERT_HEAD(&holding_queues, queue, holding);
}

/* The oldest request of the next queue, if @request's thread posted it earlier. */
static struct request *overtaken_by(const struct request *request)
{
	const struct queue *next = TAILQ_NEXT(request->queue, holding);
	struct request *older = next ? next->held : NULL;

	return older && older->poster == request->poster && request_is_unstarted(older) &&
	       older->work.serial < request->work.serial &&
	       older->queue->object->ibctx == request->queue->object->ibctx ? older : NULL;
}

/*
 * Gives @request the earlier deadline, so that it also goes first if both are left to theirs. The
 * note comes now, since the program may not survive that order. A later post can still undo it.
 */
static void overtake(struct request *request, uint64_t delay_ns)
{
	struct request *older = overtaken_by(request);
	struct check_peer *self = peer_self(request->queue->qp);

	if (self)
		self->has_overtaken = !!older;
	if (!older || !first_time(&older->is_postponed))
		return;
	store_relaxed(&hold_of(older)->deadline,
		      MAX(hold_of(older)->deadline,
			  hold_of(request)->deadline + MIN(2 * delay_ns, MIN_TIMEOUT_NS)));
	report(NOTE(QUEUES_REORDERED, work_of(request), { "posted", request->site },
		    { "the other was posted", older->site }),
	       "The request was put ahead of one that had been posted earlier to another QP.");
}

static bool is_polled_by_other(const struct queue *queue)
{
	pthread_t poller = load_relaxed(&queue->cq->poller);

	return poller && poller != pthread_self();
}

/* Whether @test holds for a request from @first to @last. */
static bool for_any(const struct request *first, const struct request *last,
		    bool (*test)(const struct request *request))
{
	while (first != last && !test(first))
		first = TAILQ_NEXT(first, in_queue);
	return test(first);
}

/* Whether the request has memory that the program could misuse. */
static bool has_buffer(const struct request *request)
{
	return hold_of(request)->flags & RXE_LIKE_HOLD_PAGES;
}

/* Lets the next doorbell start the held requests up to @last. */
static void let_go(const struct request *last)
{
	while (last->is_held) {
		struct request *request = last->queue->held;

		if (load_relaxed(&hold_of(request)->state) == RXE_LIKE_HELD)
			store_relaxed(&hold_of(request)->state, RXE_LIKE_RELEASED);
		hold_end(request);
	}
}

/*
 * A hurried request that has no buffer, and nothing to overtake, could show no mistake. If that is
 * all that is held, this lets go of it and returns true, and the caller rings the doorbell.
 */
bool hold_waive(struct request *first)
{
	struct queue *queue = first->queue;

	if (first != queue->held || !is_hurried(first->site) || is_polled_by_other(queue) ||
	    TAILQ_NEXT(TAILQ_FIRST(&holding_queues), holding) ||
	    for_any(first, newest(queue), has_buffer))
		return false;
	let_go(newest(queue));
	return true;
}

/* Has the device inspect the requests from @first on, and keep their deadline. */
static int hold_by_call(struct request *first, uint64_t delay_ns)
{
	struct queue *queue = first->queue;
	struct rxe_like_hold *hold = hold_of(first), *oldest = hold_of(queue->held);
	uint64_t start = now_ns(), spent_ns;
	int err = call_hold(queue, first->position, queue->wq->head - first->position, delay_ns);

	if (err)
		return err;
	spent_ns = now_ns() - start;
	call_ns = MIN(call_ns, MAX(spent_ns, NSEC_PER_USEC));
	queue->look_at = start + delay_ns;
	queue->clock_offset = hold->deadline - queue->look_at;
	/* The delay is the program's, however long the call has taken. */
	store_relaxed(&hold->deadline, hold->deadline + MIN(spent_ns, MAX_TIMEOUT_NS));
	if (first != queue->held)
		store_relaxed(&oldest->deadline, oldest->deadline + spent_ns);
	for (struct request *request = first; request; request = TAILQ_NEXT(request, in_queue))
		if (hold_of(request)->pages != RXE_LIKE_PAGES_FRESH)
			inspect_pages(request);
	return 0;
}

/* Does the same without a call, if the device will look at the queue before the deadline. */
static bool hold_in_place(struct request *first, uint64_t delay_ns)
{
	struct queue *queue = first->queue;
	uint64_t now = now_ns();

	if (now >= queue->look_at || now + delay_ns < queue->look_at ||
	    for_any(first, newest(queue), may_be_stale))
		return false;
	for (struct request *request = first; request; request = TAILQ_NEXT(request, in_queue))
		if (hold_of(request)->flags & RXE_LIKE_HOLD_SUM && !sum_source(request))
			return false;
	for (struct request *request = first; request; request = TAILQ_NEXT(request, in_queue))
		store_release(&hold_of(request)->deadline, now + delay_ns + queue->clock_offset);
	/* Either the device sees the requests, or we see that it has looked or flushed. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return now_ns() + call_ns < queue->look_at &&
	       !load_relaxed(&qp_status(queue->qp->qp)->flushing);
}

/* The oldest request holds back all others, unless the device has just started it. */
static void mark_posting(struct request *first, uint8_t flag)
{
	struct rxe_like_hold *holds[] = { hold_of(first), hold_of(first->queue->held) };

	for (size_t i = 0; i < ARRAY_SIZE(holds); i++)
		store_release(&holds[i]->flags, (holds[i]->flags & ~RXE_LIKE_HOLD_POSTING) | flag);
}

/* The requests from @first on have been published. */
int hold_posted(struct request *first)
{
	struct site *site = first->site;
	bool hurries = is_hurried(site);
	uint64_t delay_ns;
	int err;

	assert_locked();
	if (!site->hold.timeout_ns)
		site->hold.timeout_ns = for_any(first, newest(first->queue), has_buffer) ?
					first_timeout_ns : MIN_FIRST_TIMEOUT_NS;
	delay_ns = hurries ? HURRIED_CALLS * call_ns : site->hold.timeout_ns;
	mark_posting(first, RXE_LIKE_HOLD_POSTING);
	err = hold_in_place(first, delay_ns) ? 0 : hold_by_call(first, delay_ns);
	for (struct request *request = first; request; request = TAILQ_NEXT(request, in_queue))
		request->is_hurried = hurries;
	if (!err && first == first->queue->held)
		overtake(first, delay_ns);
	mark_posting(first, 0);
	return err;
}

/* Starts the held requests up to @last. */
static void release(struct request *last)
{
	struct queue *queue = last->queue;

	call_hold(queue, queue->held->position, last->position - queue->held->position + 1, 0);
	while (last->is_held) {
		const struct rxe_like_hold *hold = hold_of(queue->held);

		if (hold->state == RXE_LIKE_RELEASED && hold->pages != RXE_LIKE_PAGES_FRESH)
			inspect_pages_again(queue->held);
		hold_end(queue->held);
	}
}

void release_queue(struct queue *queue)
{
	hold_catch_up(queue);
	if (queue->held)
		release(newest(queue));
}

/* A receive is about to be posted, so the messages that came too early for it go now. */
void release_early_messages(void)
{
	struct queue *queue, *next;

	store_relaxed(&holds_early_messages, false);
	for (queue = TAILQ_FIRST(&holding_queues); queue; queue = next) {
		struct request *last = NULL;

		next = TAILQ_NEXT(queue, holding);
		hold_catch_up(queue);
		for_each_held(request, queue)
			last = request->found_no_receive ? request : last;
		if (last)
			release(last);
	}
}

void release_all(void)
{
	while (anything_is_held())
		release_queue(TAILQ_FIRST(&holding_queues));
}

/* The queue is about to stop, at @site or with its process. Starts up to @most requests. */
void release_abandoned(struct queue *queue, const struct site *site, uint32_t most)
{
	struct request *last;

	hold_catch_up(queue);
	last = queue->held;
	if (!last)
		return;
	report(NOTE(ABANDONED, work_of(last), { "posted", last->site }, { "stopped", site }),
	       "The request had not started when its QP was stopped.");
	while (--most && TAILQ_NEXT(last, in_queue))
		last = TAILQ_NEXT(last, in_queue);
	release(last);
}

/*
 * Like release(), for a thread that may go on to spin on memory. Only a doorbell hands the CPU
 * over, and since that may sleep, the lock is dropped for it.
 */
static void release_and_hand_over(struct request *last)
{
	struct queue *queue = last->queue;
	struct ibv_context *ibctx = queue->object->ibctx;
	uint32_t position = queue->held->position, end = last->position + 1, qpn = queue->number;

	if (for_any(queue->held, last, may_be_stale))
		release(last);
	else
		let_go(last);
	queue->object->references++;
	check_unlock();
	ring_doorbell(ibctx, qpn);
	check_lock();
	/* The program may never poll for these, or even end in order. */
	for (; position != end && queue->count; position++)
		if (queue->by_index[position & queue->mask])
			hold_check_source(queue->by_index[position & queue->mask]);
	object_put(queue->object);
}

/*
 * The program has been seen to wait for the requests up to @last. If they overtake another QP's,
 * the peer gets time to see them alone, and the lock is dropped meanwhile.
 */
static void release_awaited(struct request *last, const struct cq_state *polled)
{
	struct request *first = last->queue->held;
	struct site *site = first->site;
	bool lulls = overtaken_by(first) && first->direction == FROM_MEMORY &&
		     may_stall(&site->stalls);

	if (lulls)
		announce_lull();
	if (!first->is_hurried) {
		site->hold.is_overdue = false;
		site->hold.timeout_ns = MIN(2 * site->hold.timeout_ns, MAX_TIMEOUT_NS);
	}
	while (last->starts_with_next && TAILQ_NEXT(last, in_queue))
		last = TAILQ_NEXT(last, in_queue);
	/* Only the context that is being polled is sure to stay open without the lock. */
	if (polled && polled->object.ibctx == last->queue->object->ibctx)
		release_and_hand_over(last);
	else
		release(last);
	if (lulls)
		lull(&site->stalls);
}

/* Whether a started request will complete anyway, which may be all that the thread polls for. */
static bool owes_completion(const struct queue *queue)
{
	const struct request *last = TAILQ_PREV(queue->held, requests, in_queue);

	return last && is_signalled(last);
}

/*
 * Counts an empty poll. A program that pauses between polls would lose a pause for each request,
 * so once a site has shown that habit, it is spared the empty poll that comes before the pause.
 * Another CQ on which a site has been seen to wait counts as its own.
 */
static bool is_awaited(struct request *request, const struct cq_state *polled, uint64_t now)
{
	typeof(request->site->hold) *habit = &request->site->hold;
	bool is_own = request->queue->cq == polled ? !owes_completion(request->queue) :
						     polled == habit->awaited_cq;

	if (habit->slow_polls == SLOW_POLLS && (is_own || polled == habit->slow_cq))
		return true;
	if (request->empty_polls && now - request->last_poll > SLOW_POLL_CALLS * call_ns) {
		habit->slow_polls += habit->slow_polls < SLOW_POLLS;
		habit->slow_cq = request->last_polled;
		return true;
	}
	request->polled_several |= request->empty_polls && polled != request->last_polled;
	request->last_poll = now;
	request->last_polled = polled;
	request->empty_own_polls += is_own;
	if (++request->empty_polls < ANY_POLLS && request->empty_own_polls < OWN_POLLS)
		return false;
	habit->slow_polls = 0;
	habit->awaited_cq = request->polled_several ? NULL : polled;
	return true;
}

/* Polling starts no more than it has to, which exposes a count of completions that is off. */
static struct request *last_to_start(struct queue *queue)
{
	uint32_t wanted = queue->held_signalled > ONE_BY_ONE ? queue->held_signalled / 2 : 1;
	struct request *last = NULL;

	for_each_held(request, queue) {
		last = request;
		wanted -= is_signalled(request) && !one_in(2);
		if (!wanted)
			break;
	}
	return last;
}

/* The thread has found a CQ empty. Starts the requests of one queue at most. */
enum holding release_on_poll(const struct cq_state *polled)
{
	enum holding holding = HOLDS_NOTHING;
	struct queue *queue, *next;
	uint64_t now = now_ns();

	for (queue = TAILQ_FIRST(&holding_queues); queue; queue = next) {
		next = TAILQ_NEXT(queue, holding);
		hold_catch_up(queue);
		if (!queue->held || queue->held->poster != pthread_self())
			continue;
		holding = STILL_HOLDS;
		if (is_awaited(queue->held, polled, now) && !one_in(4)) {
			release_awaited(last_to_start(queue), polled);
			return HAS_RELEASED;
		}
	}
	return holding;
}

/*
 * A NIC can also be quick. If another thread polls, that may see the completion before the poster
 * has noted what it has posted. Only a hurried site tries this, since it has little left to show.
 */
void release_to_poller(struct queue *queue)
{
	struct request *last = newest(queue);
	struct site *site;

	if (!queue->held || !last->is_hurried || !is_signalled(last) ||
	    !is_polled_by_other(queue) || !may_stall(&last->site->stalls))
		return;
	site = last->site;
	report(NOTE(QUEUES_REORDERED, work_of(last), { "posted", site }),
	       "The request could complete, and another thread poll for it, before its post had returned.");
	release_queue(queue);
	stall(&site->stalls, NULL, NULL);
}

static struct request *last_of_thread(void)
{
	struct queue *queue, *next;
	struct request *last = NULL;

	for (queue = TAILQ_FIRST(&holding_queues); queue && !last; queue = next) {
		next = TAILQ_NEXT(queue, holding);
		hold_catch_up(queue);
		for_each_held(request, queue)
			if (request->poster == pthread_self())
				last = request;
	}
	return last;
}

bool thread_holds_any(void)
{
	return last_of_thread();
}

/* The thread is about to sleep. Returns where it had posted one of the requests, or NULL. */
struct site *release_on_sleep(void)
{
	struct site *site = NULL;
	struct request *last;

	while ((last = last_of_thread())) {
		site = last->site;
		release_awaited(last, NULL);
	}
	return site;
}
