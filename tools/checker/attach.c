// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning the checker on, its lock, and the ends of contexts and processes. */
#include <dlfcn.h>
#include <stdio.h>

#include "state.h"

struct checker checker = {
	.regions = TAILQ_HEAD_INITIALIZER(checker.regions),
	.queues = TAILQ_HEAD_INITIALIZER(checker.queues),
	.cqs = TAILQ_HEAD_INITIALIZER(checker.cqs),
	.holding = TAILQ_HEAD_INITIALIZER(checker.holding),
	.fetching = TAILQ_HEAD_INITIALIZER(checker.fetching),
	.landed = TAILQ_HEAD_INITIALIZER(checker.landed),
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int saved_errno, saved_cancel_state;
static __thread bool inside;
static __thread pid_t thread_id;
static uint64_t random_state;

/* Takes the checker's lock. Until leave(), the thread cannot be cancelled. */
void enter(void)
{
	int error = errno, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	inside = true;
	pthread_mutex_lock(&mutex);
	saved_errno = error;
	saved_cancel_state = cancel_state;
}

/* Also restores errno. */
void leave(void)
{
	int error = saved_errno, cancel_state = saved_cancel_state;

	pthread_mutex_unlock(&mutex);
	inside = false;
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
}

/* The checker's own calls into the C library are interposed too, as are a signal handler's. */
bool is_inside(void)
{
	return inside;
}

void set_inside(bool is)
{
	inside = is;
}

bool is_our_lock(uintptr_t address)
{
	return address - (uintptr_t)&mutex < sizeof(mutex);
}

pid_t this_thread(void)
{
	thread_id = thread_id ?: gettid();
	return thread_id;
}

/* A check that went on with gaps in its knowledge would report nonsense. */
void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory) {
		fputs("rxe-like check: out of memory\n", stderr);
		abort();
	}
	return memory;
}

/* Never true without --seed. */
bool one_in(unsigned int n)
{
	if (!checker.head->seeded)
		return false;
	random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (random_state >> 33) % n == 0;
}

void object_add(struct objects *list, struct object *object, struct ibv_context *ibctx,
		struct site *site)
{
	*object = (struct object){ .ibctx = ibctx, .created = site, .pid = getpid() };
	TAILQ_INSERT_TAIL(list, object, link);
	clock_start();
}

/* Whether @object ends with @ibctx, or with the process if that is NULL. Notes it if so. */
static bool is_left(const struct object *object, struct ibv_context *ibctx, const char *what)
{
	if (ibctx && object->ibctx != ibctx)
		return false;
	if (what && object->pid == getpid())
		report(CHECK_LEAK, NULL, CALLS({ "created", object->created }),
		       "%s still existed when %s.", what,
		       ibctx ? "its device was closed" : "the program ended");
	return true;
}

static void forget_objects(struct ibv_context *ibctx)
{
	for_each_object(struct queue, queue, &checker.queues) {
		bool sends = queue->qp && queue->wq == &queue->qp->sq;

		if (!is_left(&queue->object, ibctx, sends ? "A QP" : queue->srq ? "An SRQ" : NULL))
			continue;
		release_abandoned(queue, NULL);
		if (ibctx)
			queue_forget(queue, false);
	}
	for_each_object(struct cq_state, state, &checker.cqs)
		if (is_left(&state->object, ibctx, "A CQ") && ibctx)
			cq_forget(state);
	for_each_object(struct region, region, &checker.regions) {
		if (!is_left(&region->object, ibctx, "A region"))
			continue;
		inspect_races(region);
		if (ibctx)
			region_forget(region);
	}
}

static void close_context(struct ibv_context *ibctx)
{
	enter();
	forget_objects(ibctx);
	leave();
	checker.real.free_context(ibctx);
}

/* Other threads may still be at work, so the objects stay. */
static __attribute__((destructor)) void end_process(void)
{
	if (!checker.head || is_inside())
		return;
	enter();
	forget_objects(NULL);
	leave();
}

/* Either process may go on with a queue, so neither may inherit a held request. */
static void before_fork(void)
{
	sites_lock();
	enter();
	release_all();
}

static void after_fork(void)
{
	leave();
	sites_unlock();
}

static void in_child(void)
{
	thread_id = 0;
	checker.unwinding = 0;
	for_each_object(struct cq_state, state, &checker.cqs) {
		state->poller = INHERITED;
		state->armed = NULL;
	}
	while (!TAILQ_EMPTY(&checker.landed))
		request_list(TAILQ_FIRST(&checker.landed), NULL);
	clock_forget();
	log_process();
	after_fork();
}

static void start(void)
{
	static const struct interposed ours = { on_give_back, on_wait, on_wake };
	const char *path = secure_getenv(CHECK_VARIABLE);
	const struct interposed **hooks;

	if (!path || !log_open(path))
		return;
	random_state = checker.head->seed;
	log_process();
	poison_init();
	pthread_atfork(before_fork, after_fork, in_child);
	hooks = dlsym(RTLD_DEFAULT, "rxe_like_check_hooks");
	if (hooks)
		*hooks = &ours;
}

/* If the process runs under "rxe-like check", puts the checker's operations in @ops. */
void check_attach(struct ibv_context *ibctx, struct provider_ops *ops)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	if (!checker.head)
		return;
	__atomic_fetch_add(&checker.head->contexts, 1, __ATOMIC_RELAXED);
	checker.real = *ops;
	to_context(ibctx)->submit = checked_submit;
	ops->free_context = close_context;
	regions_wrap(ops);
	queues_wrap(ops);
	sends_wrap(ops);
	receives_wrap(ops);
	completions_wrap(ops);
	sleeps_wrap(ops);
}

/* The checker will not see completions on this context, so from now on it follows no request. */
void check_raw_reader(struct ibv_context *ibctx)
{
	if (!checker.head)
		return;
	enter();
	release_all();
	receives_settle();
	for_each_object(struct queue, queue, &checker.queues)
		if (queue->object.ibctx == ibctx && !queue->is_closing)
			receives_restore(queue);
	leave();
}
