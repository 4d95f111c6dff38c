// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Programs poll for errors too, so waiting for nothing is only a note. */
#include "vain.h"

#define VAIN_POLLS 1000

/* The process's last polls all found this CQ empty, with nothing due. */
static const struct cq_state *idle_cq;
static uint32_t idle_polls;

static bool is_neglected(const struct cq_state *state)
{
	return !is_inherited(&state->object) && has_entry_at(state, 0) &&
	       (state->poller == pthread_self() || is_only_thread());
}

static const struct object *neglected_cq(void)
{
	for_each_object(object)
		if (object->type == OBJECT_CQ && is_neglected((struct cq_state *)object))
			return object;
	return NULL;
}

/* The wait may be for a message. So this stands only if nothing ever ends it. */
static void suspect_unsignalled(struct cq_state *state)
{
	struct site *site = site_here();

	check_lock();
	withdraw(&state->vain_wait);
	state->vain_wait =
		suspect(NOTE(NEVER_DRAINED, NULL, { "polled", site },
			     { "posted", state->unsignalled }), CHECK_AT_END,
			"The program kept polling a CQ in vain. Its last send was unsignalled, so no completion of that could come.");
	check_unlock();
}

static void watch_unsignalled(struct cq_state *state, int polled)
{
	if (polled) {
		store_relaxed(&state->vain_polls, 0);
		if (likely(!load_relaxed(&state->vain_wait)))
			return;
		check_lock();
		withdraw(&state->vain_wait);
		check_unlock();
	} else if (load_relaxed(&state->unsignalled) && !load_relaxed(&state->sends) &&
		   __atomic_add_fetch(&state->vain_polls, 1, __ATOMIC_RELAXED) == VAIN_POLLS) {
		suspect_unsignalled(state);
	}
}

static void note_other_cq(void)
{
	struct site *site = site_here();
	const struct object *other;

	check_lock();
	other = neglected_cq();
	if (other)
		report(NOTE(NEVER_DRAINED, NULL, { "polled", site },
			    { "the other was created", other->created }),
		       "The program keeps polling only a CQ to which nothing can come, while completions wait in another.");
	check_unlock();
}

void vain_on_poll(struct cq_state *state, int polled)
{
	bool is_vain = !polled && !cq_may_complete(state);

	if (load_relaxed(&idle_cq) != (is_vain ? state : NULL)) {
		store_relaxed(&idle_cq, is_vain ? state : NULL);
		store_relaxed(&idle_polls, 0);
	}
	if (is_vain && __atomic_add_fetch(&idle_polls, 1, __ATOMIC_RELAXED) == VAIN_POLLS)
		note_other_cq();
	watch_unsignalled(state, polled);
}

void vain_on_send(struct cq_state *state, struct site *unsignalled)
{
	store_relaxed(&state->unsignalled, unsignalled);
	store_relaxed(&state->vain_polls, 0);
	if (unlikely(state->vain_wait))
		withdraw(&state->vain_wait);
}
