// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Keeps the watches, and decides which of them hear of an access. A full watch loses the
 * newest accesses, so that a client which spins cannot push out the one that made it spin.
 *
 * rl_watch_lock is taken with bottom halves off. It guards the list and all records.
 * The list is also read under RCU, so that traffic which nobody watches takes no lock.
 */
#include <linux/rculist.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "core/watch.h"

/* Each watch lengthens every access. Those that cover all users are not refused for this. */
#define MAX_UNPRIVILEGED 64

static LIST_HEAD(watches);
unsigned int rl_watch_count __read_mostly;
DEFINE_SPINLOCK(rl_watch_lock);

static struct rl_watch *watch_of(const struct sock *sock)
{
	struct rl_watch *watch;

	list_for_each_entry(watch, &watches, link)
		if (watch->sock == sock)
			return watch;
	return NULL;
}

static int check_room(const struct rl_watch *new)
{
	const struct rl_watch *watch;
	unsigned int same_user = 0;

	if (watch_of(new->sock))
		return -EEXIST;
	list_for_each_entry(watch, &watches, link)
		same_user += uid_eq(watch->viewer.cred->euid, new->viewer.cred->euid);
	if (same_user >= RXE_LIKE_MAX_WATCHES)
		return -ENOSPC;
	return new->all_users || rl_watch_count < MAX_UNPRIVILEGED ? 0 : -ENOSPC;
}

void rl_watch_free(struct rl_watch *watch)
{
	rl_owner_put(&watch->viewer);
	kvfree(watch);
}

static void watch_free_rcu(struct rcu_head *rcu)
{
	rl_watch_free(container_of(rcu, struct rl_watch, rcu));
}

/* If this succeeds, it takes over @watch, which comes from kvzalloc(). */
int rl_watch_add(struct rl_watch *watch)
{
	int err;

	INIT_KFIFO(watch->records);
	spin_lock_bh(&rl_watch_lock);
	err = check_room(watch);
	if (!err) {
		list_add_tail_rcu(&watch->link, &watches);
		WRITE_ONCE(rl_watch_count, rl_watch_count + 1);
	}
	spin_unlock_bh(&rl_watch_lock);
	return err;
}

/* Ends the watches of closed sockets, or @all. No socket is freed before it has come here. */
void rl_watches_remove(bool all)
{
	struct rl_watch *watch, *next;

	spin_lock_bh(&rl_watch_lock);
	list_for_each_entry_safe(watch, next, &watches, link) {
		if (!all && !sock_flag(watch->sock, SOCK_DEAD))
			continue;
		list_del_rcu(&watch->link);
		WRITE_ONCE(rl_watch_count, rl_watch_count - 1);
		call_rcu(&watch->rcu, watch_free_rcu);
	}
	spin_unlock_bh(&rl_watch_lock);
}

static bool watch_selects(const struct rl_watch *watch, const struct rl_dev *dev,
			  const struct rl_owner *owner,
			  const struct rl_range *range)
{
	return watch->instance == dev->instance &&
	       (watch->all_users || rl_owner_may_watch(&watch->viewer, owner)) &&
	       (!watch->range.length || rl_ranges_overlap(&watch->range, range));
}

/* Does anybody watch this @range of memory that @owner has registered? Needs RCU. */
bool rl_is_watched(const struct rl_dev *dev, const struct rl_owner *owner,
		   const struct rl_range *range)
{
	const struct rl_watch *watch;

	list_for_each_entry_rcu(watch, &watches, link)
		if (watch_selects(watch, dev, owner, range))
			return true;
	return false;
}

/*
 * Returns whether any of the watched bytes changes. Gives a write the first word that changes
 * among them, or else the first of their words.
 */
static bool choose_word(const struct rl_watch *watch, struct rl_access *access, const u8 *old,
			const u8 *new)
{
	u64 start = access->range.address, length = access->range.length;
	u64 from = 0, to = length, at, size;
	bool changes;

	if (watch->range.length) {
		from = watch->range.address > start ? watch->range.address - start : 0;
		to = min(length - 1, watch->range.address + (watch->range.length - 1) - start) + 1;
	}
	for (at = from; at < to && old[at] == new[at]; at++)
		;
	changes = at < to;
	if (access->wr_opcode != IB_WR_RDMA_WRITE)
		return changes;
	if (!changes)
		at = from;

	at -= min(at, (start + at) % sizeof(u64));
	access->word = start + at;
	size = min_t(u64, length - at, sizeof(u64) - access->word % sizeof(u64));
	access->change = (struct rl_change){};
	memcpy(access->change.old, old + at, size);
	memcpy(access->change.new, new + at, size);
	return changes;
}

static void keep_access(struct rl_watch *watch, const struct rl_access *access)
{
	struct rl_watch_record record = { .lost = watch->lost };

	if (kfifo_avail(&watch->records) < 1 + !!watch->lost) {
		watch->lost++;
		return;
	}
	if (watch->lost)
		kfifo_put(&watch->records, record);
	watch->lost = 0;
	record = (struct rl_watch_record){ *access };
	kfifo_put(&watch->records, record);
}

/**
 * rl_watch_record() - tell the watches of an access
 * @dev: the device that executes it
 * @owner: who has registered the memory
 * @access: the access; its length is not 0
 * @old: what its range holds before
 * @new: what its range holds afterwards
 *
 * Context: rl_watch_lock.
 */
void rl_watch_record(const struct rl_dev *dev, const struct rl_owner *owner,
		     struct rl_access *access,
		     const void *old, const void *new)
{
	struct rl_watch *watch;

	lockdep_assert_held(&rl_watch_lock);

	access->time_ns = ktime_get_real_ns();
	list_for_each_entry(watch, &watches, link)
		if (watch_selects(watch, dev, owner, &access->range) &&
		    (choose_word(watch, access, old, new) || !watch->changes_only))
			keep_access(watch, access);
}

/* Takes the oldest record of the watch of @sock. Returns 1, 0 if it has none, or an error. */
int rl_watch_take(const struct rl_dev *dev, const struct sock *sock, struct rl_watch_record *record)
{
	struct rl_watch *watch;
	int ret = 1;

	spin_lock_bh(&rl_watch_lock);
	watch = watch_of(sock);
	if (!watch || watch->instance != dev->instance) {
		ret = watch ? -ENODEV : -ENOENT;
	} else if (!kfifo_get(&watch->records, record)) {
		record->lost = watch->lost;
		watch->lost = 0;
		ret = !!record->lost;
	}
	spin_unlock_bh(&rl_watch_lock);
	return ret;
}
