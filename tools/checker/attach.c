// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning the checker on, and the ends of contexts and processes. */
#include <dlfcn.h>

#include "acks.h"
#include "channel.h"
#include "checker.h"
#include "cm.h"
#include "cm_call.h"
#include "completion.h"
#include "crash.h"
#include "heap.h"
#include "hold.h"
#include "log.h"
#include "memory_verbs.h"
#include "queue_verbs.h"
#include "receive.h"
#include "sanitizer.h"
#include "send.h"
#include "wakeup.h"

/* A signal handler may fork while its thread is within the checker. */
static bool locked_for_fork;

static void close_context(struct ibv_context *ibctx)
{
	check_lock();
	for_each_object(object) {
		if (object->ibctx != ibctx)
			continue;
		object_note_leak(object, "its device was closed");
		queues_stop(object, NULL);
		queues_finish(object);
	}
	for_each_object(object) {
		if (object->ibctx == ibctx && object->type == OBJECT_REGION)
			region_unmap((struct region *)object);
		if (object->ibctx == ibctx)
			object_drop(object);
	}
	check_unlock();
	runtime.real.free_context(ibctx);
}

/* Other threads may still be at work, so the objects stay. */
static __attribute__((destructor)) void end_process(void)
{
	if (!runtime.log || check_is_locked_here())
		return;
	check_lock();
	heap_check_contexts();
	cm_note_leaks();
	for_each_object(object) {
		object_note_leak(object, "the program ended");
		if (!is_inherited(object))
			queues_stop(object, NULL);
	}
	check_unlock();
}

/* Either process may go on with a queue, so neither may inherit a held request. */
static void before_fork(void)
{
	if (check_is_locked_here())
		return;
	check_lock();
	release_all();
	locked_for_fork = true;
}

static void after_fork(bool is_child)
{
	if (is_child)
		runtime.pid = getpid();
	if (!check_is_locked_here() || !locked_for_fork)
		return;
	locked_for_fork = false;
	if (is_child) {
		findings_forget();
		log_process();
	}
	check_unlock();
}

static void in_parent(void)
{
	after_fork(false);
}

static void in_child(void)
{
	after_fork(true);
}

static void start(void)
{
	static const struct checker_hooks hooks = {
		.give_back = heap_on_give_back,
		.sleep = wakeup_on_sleep,
		.wake = wakeup_on_wake,
		.before_fork = before_fork,
		.after_fork = after_fork,
		.channel_created = channel_created,
		.before_wait = channel_before_wait,
		.before_destroy = channel_before_destroy,
		.after_destroy = channel_after_destroy,
		.failed = note_failure,
		.cm_event = cm_on_event,
		.cm_ack = cm_on_ack,
		.cm_begin = cm_call_begin,
		.cm_end = cm_call_end,
	};

	if (!secure_getenv(CHECK_VARIABLE))
		return;
	runtime.interceptors = dlsym(RTLD_DEFAULT, "rxe_like_check_interceptors");
	runtime.log = runtime.interceptors ? runtime.interceptors->log : check_log_attach();
	if (!runtime.log)
		return;
	runtime.pid = getpid();
	runtime.random = runtime.log->seed;
	sites_init();
	sanitizer_init(crash_on_bad_access);
	crash_init();
	check_lock();
	log_process();
	check_unlock();
	if (runtime.interceptors)
		store_release(&runtime.interceptors->hooks, &hooks);
	else
		pthread_atfork(before_fork, in_parent, in_child);
}

bool checker_is_on(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	return runtime.log;
}

void checker_attach(struct ibv_context *ibctx, struct provider_ops *ops)
{
	if (!checker_is_on())
		return;
	__atomic_fetch_add(&runtime.log->contexts, 1, __ATOMIC_RELAXED);
	check_lock();
	runtime.real = *ops;
	check_unlock();
	to_context(ibctx)->submit = checked_submit;
	ops->free_context = close_context;
	acks_wrap(ops);
	completions_wrap(ops);
	memory_verbs_wrap(ops);
	queue_verbs_wrap(ops);
	receives_wrap(ops);
	sends_wrap(ops);
	wakeups_wrap(ops);
}

/* The checker will not see completions on this context, so from now on it follows no request. */
void checker_raw_reader(struct ibv_context *ibctx)
{
	if (!runtime.log)
		return;
	check_lock();
	release_all();
	for_each_object(object)
		if (object->ibctx == ibctx)
			queues_finish(object);
	check_unlock();
}
