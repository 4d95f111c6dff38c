// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A process can lose the checker in many ways, and then cannot say so itself. "rxe-like check" is
 * a child subreaper, so an opening is remembered for each subreaper above the opener.
 */
#include <linux/spinlock.h>

#include "core/unchecked.h"

#define MAX_ANCESTORS 64

static DEFINE_SPINLOCK(openings_lock);
static unsigned int next_opening;
static struct opening {
	struct pid *reaper;
	struct rl_owner opener;
} openings[RL_UNCHECKED_KEPT];

static void opening_put(const struct opening *opening)
{
	put_pid(opening->reaper);
	rl_owner_put(&opening->opener);
}

static void remember_for(struct pid *reaper)
{
	struct opening opening = { get_pid(reaper) };

	rl_owner_get_caller(&opening.opener);
	spin_lock(&openings_lock);
	swap(opening, openings[next_opening]);
	next_opening = (next_opening + 1) % RL_UNCHECKED_KEPT;
	spin_unlock(&openings_lock);
	opening_put(&opening);
}

/* The calling process opens a device. */
void rl_unchecked_add(void)
{
	struct task_struct *task = current;
	int i;

	rcu_read_lock();
	for (i = 0; i < MAX_ANCESTORS && pid_alive(task) && task->pid; i++) {
		task = rcu_dereference(task->real_parent);
		if (task->signal->is_child_subreaper)
			remember_for(task_tgid(task));
	}
	rcu_read_unlock();
}

/* Returns whether entry @index is of a descendant of the caller. If so, the caller puts @opener. */
bool rl_unchecked_get(unsigned int index, struct rl_owner *opener)
{
	bool found;

	spin_lock(&openings_lock);
	found = openings[index].reaper == task_tgid(current);
	if (found) {
		*opener = openings[index].opener;
		rl_owner_hold(opener);
	}
	spin_unlock(&openings_lock);
	return found;
}

void rl_unchecked_exit(void)
{
	int i;

	for (i = 0; i < RL_UNCHECKED_KEPT; i++)
		opening_put(&openings[i]);
}
