// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Decides whose objects a process without privileges may see. */
#include <linux/user_namespace.h>

#include "core/owner.h"

static bool has_the_rights_of(const struct cred *viewer, const struct cred *owner)
{
	const struct user_namespace *ns = owner->user_ns;

	if (ns == viewer->user_ns)
		return cap_issubset(owner->cap_effective, viewer->cap_permitted);
	while (ns && ns != viewer->user_ns)
		ns = ns->parent;
	return ns;
}

/*
 * Every container sees every device by default, and many have a uid 0 of their own. So, much as
 * for ptrace(), the same uid is not enough: the owner's process must also be one that the viewer
 * can name, and must not have a capability that the viewer lacks.
 */
bool rl_owner_may_see(const struct rl_owner *viewer, const struct rl_owner *owner)
{
	return owner->pid && uid_eq(viewer->cred->euid, owner->cred->euid) &&
	       pid_nr_ns(owner->pid, ns_of_pid(viewer->pid)) &&
	       has_the_rights_of(viewer->cred, owner->cred);
}

/* Memory's contents need more: the owner must not be a setuid program that has set rights aside. */
bool rl_owner_may_watch(const struct rl_owner *viewer, const struct rl_owner *owner)
{
	const struct cred *ours = viewer->cred, *theirs = owner->cred;

	return rl_owner_may_see(viewer, owner) &&
	       uid_eq(theirs->uid, ours->euid) && uid_eq(theirs->suid, ours->euid) &&
	       gid_eq(theirs->gid, theirs->egid) && gid_eq(theirs->gid, theirs->sgid) &&
	       (theirs->user_ns != ours->user_ns ||
		cap_issubset(theirs->cap_permitted, ours->cap_permitted));
}
