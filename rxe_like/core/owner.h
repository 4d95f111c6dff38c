/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whose an object is: for selecting faults, and for deciding who may see what. */
#ifndef RL_CORE_OWNER_H
#define RL_CORE_OWNER_H

#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

/* All zero for a kernel consumer. */
struct rl_owner {
	struct pid *pid;
	const struct cred *cred;
	char comm[TASK_COMM_LEN];
};

/* The process that is calling a verb, if it is not the kernel's own doing. */
static inline void rl_owner_get_caller(struct rl_owner *owner)
{
	if (!in_task() || (current->flags & PF_KTHREAD))
		return;
	owner->pid = get_pid(task_tgid(current));
	owner->cred = get_current_cred();
	strscpy(owner->comm, current->comm, sizeof(owner->comm));
}

static inline void rl_owner_hold(const struct rl_owner *owner)
{
	get_pid(owner->pid);
	get_cred(owner->cred);
}

static inline void rl_owner_put(const struct rl_owner *owner)
{
	put_pid(owner->pid);
	put_cred(owner->cred);
}

bool rl_owner_may_see(const struct rl_owner *viewer, const struct rl_owner *owner);
bool rl_owner_may_watch(const struct rl_owner *viewer, const struct rl_owner *owner);

#endif /* RL_CORE_OWNER_H */
