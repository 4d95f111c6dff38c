// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Issues, finds, checks and revokes keys. key.h describes their states. */
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/wait_bit.h>

#include "compat.h"
#include "mem/region.h"
#include "uapi/rxe_like_check.h"

/* Indices are random, so an index can serve as its own hash. */
static u32 hash_index(const void *index, u32 len, u32 seed)
{
	return *(const u32 *)index;
}

static int compare_index(struct rhashtable_compare_arg *arg, const void *key)
{
	return *(const u32 *)arg->key != ((const struct rl_key *)key)->index;
}

static const struct rhashtable_params key_params = {
	.key_len = sizeof(u32),
	.key_offset = offsetof(struct rl_key, index),
	.head_offset = offsetof(struct rl_key, node),
	.hashfn = hash_index,
	.obj_cmpfn = compare_index,
	.automatic_shrinking = true,
};

int rl_keys_init(struct rl_dev *dev)
{
	return rhashtable_init(&dev->keys, &key_params);
}

void rl_keys_destroy(struct rl_dev *dev)
{
	rhashtable_destroy(&dev->keys);
}

static enum rxe_like_limit key_limit(enum rl_key_type type)
{
	/* Each kernel PD gets a DMA region. A NIC needs none, so they do not count. */
	if (type == RL_KEY_DMA)
		return RXE_LIKE_LIMIT_UNSPEC;
	return type >= RL_KEY_WINDOW_1 ? RXE_LIKE_LIMIT_MW : RXE_LIKE_LIMIT_MR;
}

void rl_key_init(struct rl_key *key, struct ib_pd *pd, enum rl_key_type type)
{
	spin_lock_init(&key->lock);
	key->type = type;
	key->pd = pd;
	if (!rdma_is_kernel_res(&pd->res))
		rl_owner_get_caller(&key->owner);
	key->uid = key->owner.cred ? key->owner.cred->euid : INVALID_UID;
}

/* Gives @key a random value and enters it in the table, as FREE. May sleep. */
rl_err_t rl_key_add(struct rl_key *key, struct ib_pd *pd, enum rl_key_type type)
{
	struct rl_dev *dev = to_rl_dev(pd->device);
	rl_err_t over_limit = rl_limit_charge(dev, key_limit(type));
	int err;

	if (over_limit)
		return over_limit;
	rl_key_init(key, pd, type);

	/* The limits keep nine tenths of the indices free. Programs take 0 for "no key". */
	do {
		key->value = get_random_u32();
		key->index = rxe_like_is_check_lkey(key->value) ? 0 :
			     key->value >> RL_KEY_INDEX_SHIFT;
		err = key->index ? rhashtable_lookup_insert_fast(&dev->keys, &key->node,
								 key_params) : -EEXIST;
	} while (err == -EEXIST);

	if (!err)
		return 0;
	rl_limit_uncharge(dev, key_limit(type));
	return rl_no_memory(dev, 0);
}

static void window_unbind(struct rl_key *key)
{
	struct rl_key *region;

	if (!rl_key_is_window(key) || !key->mr)
		return;
	region = &key->mr->key;
	spin_lock_nested(&region->lock, SINGLE_DEPTH_NESTING);
	region->windows--;
	spin_unlock(&region->lock);
	key->mr = NULL;
}

/**
 * rl_key_revoke() - stop new uses of a key
 * @key: the key, in any state
 *
 * Context: The caller holds the key's lock.
 * Return: true if the key is now FREE. Otherwise uses remain; call again later.
 */
bool rl_key_revoke(struct rl_key *key)
{
	lockdep_assert_held(&key->lock);

	if (key->state == RL_KEY_VALID) {
		key->state = RL_KEY_DRAINING;
		rl_key_put(key);
	}
	if (key->state == RL_KEY_DRAINING && !atomic_read_acquire(&key->uses)) {
		window_unbind(key);
		key->state = RL_KEY_FREE;
	}
	return key->state == RL_KEY_FREE;
}

void rl_key_validate(struct rl_key *key)
{
	lockdep_assert_held(&key->lock);

	key->state = RL_KEY_VALID;
	atomic_set_release(&key->uses, 1);
}

/**
 * rl_key_remove() - take a key out of the table, and wait until nothing uses its memory
 * @dev: the device
 * @key: the key, which the caller may free after an RCU grace period
 *
 * Context: Process context. Sleeps.
 * Return: 0, or -EBUSY for a region that still has windows bound to it.
 */
rl_err_t rl_key_remove(struct rl_dev *dev, struct rl_key *key)
{
	unsigned long removals;
	unsigned int windows;

	if (key->replaced)
		return 0;
	spin_lock_bh(&key->lock);
	windows = key->windows;
	if (windows) {
		spin_unlock_bh(&key->lock);
		return rl_verb_fail(dev, -EBUSY, REGION_IN_USE, key->value, windows);
	}
	rl_key_revoke(key);
	key->state = RL_KEY_DEAD;
	spin_unlock_bh(&key->lock);

	rhashtable_remove_fast(&dev->keys, &key->node, key_params);
	/* Pairs with the hints' readers: one that sees the new count cannot find the key. */
	removals = atomic_long_inc_return(&dev->key_removals);
	atomic64_set(&dev->removed_keys[removals % RL_REMOVED_KEYS],
		     (u64)__kuid_val(key->uid) << 32 | key->value);
	wait_var_event(&key->uses, !atomic_read_acquire(&key->uses));

	spin_lock_bh(&key->lock);
	window_unbind(key);
	spin_unlock_bh(&key->lock);
	rl_limit_uncharge(dev, key_limit(key->type));
	return 0;
}

/**
 * rl_key_replace() - put one region's key in the place of another's
 * @dev: the device
 * @old: the key in the table; afterwards it is DEAD, and nothing uses its memory
 * @key: a VALID key of the same value, which is in no table
 *
 * Every access finds one of the two, so traffic that both allow is not disturbed.
 *
 * Context: Process context. Sleeps.
 * Return: 0, or -EBUSY if windows are bound to @old.
 */
rl_err_t rl_key_replace(struct rl_dev *dev, struct rl_key *old, struct rl_key *key)
{
	unsigned int windows;

	spin_lock_bh(&old->lock);
	windows = old->windows;
	if (!windows) {
		rhashtable_replace_fast(&dev->keys, &old->node, &key->node, key_params);
		WRITE_ONCE(old->replaced, true);
		/* This voids the hints. As a full barrier it also pairs with rl_key_use(). */
		atomic_long_inc_return(&dev->key_removals);
		rl_key_revoke(old);
		old->state = RL_KEY_DEAD;
	}
	spin_unlock_bh(&old->lock);
	if (windows)
		return rl_verb_fail(dev, -EBUSY, REGION_IN_USE, old->value, windows);
	wait_var_event(&old->uses, !atomic_read_acquire(&old->uses));
	return 0;
}

/**
 * rl_key_was_issued() - find out whether a device has a key, or lately had it
 * @dev: the device
 * @value: the key's value
 * @uid: receives the user who created the key
 *
 * This explains the use of a key on the wrong device. Users ask after their
 * program has ended, so the search includes the keys that were removed last.
 *
 * Context: Any, but it is too slow for the data path.
 * Return: true if the device issued the key.
 */
bool rl_key_was_issued(struct rl_dev *dev, u32 value, kuid_t *uid)
{
	u32 index = value >> RL_KEY_INDEX_SHIFT;
	struct rl_key *key;
	bool found;
	int i;

	if (!index)
		return false;
	rcu_read_lock();
	key = rhashtable_lookup(&dev->keys, &index, key_params);
	found = key && READ_ONCE(key->value) == value;
	if (found)
		*uid = key->uid;
	rcu_read_unlock();

	for (i = 0; !found && i < RL_REMOVED_KEYS; i++) {
		u64 removed = atomic64_read(&dev->removed_keys[i]);

		found = lower_32_bits(removed) == value;
		*uid = KUIDT_INIT(upper_32_bits(removed));
	}
	return found;
}

static struct rl_key *hinted_key(const struct rl_key_user *user)
{
	const struct rl_key_hint *hint = user->hint;

	return hint && hint->removals == atomic_long_read_acquire(&user->dev->key_removals) ?
	       hint->key : NULL;
}

static struct rl_key *key_by_index(const struct rl_key_user *user, u32 index)
{
	unsigned long removals = atomic_long_read_acquire(&user->dev->key_removals);
	struct rl_key *key = rhashtable_lookup(&user->dev->keys, &index, key_params);

	if (user->hint)
		*user->hint = (struct rl_key_hint){ key, removals };
	return key;
}

/* Finds a key of the user's PD by its index alone, whatever its state. Under RCU. */
struct rl_key *rl_key_find(const struct rl_key_user *user, u32 value, struct rl_why *why)
{
	struct rl_key *key = key_by_index(user, value >> RL_KEY_INDEX_SHIFT);

	if (likely(key && key->pd == user->pd))
		return key;
	*why = key ? RL_WHY(KEY_OTHER_PD, value) : RL_WHY(KEY_UNKNOWN, value);
	return NULL;
}

static bool key_matches(const struct rl_key *key, const struct rl_key_user *user, u32 value,
			struct rl_why *why)
{
	if (key->value != value)
		return rl_refuse(why, KEY_UNKNOWN, value);
	if (key->qpn && key->qpn != user->qpn)
		return rl_refuse(why, KEY_OTHER_QP, value, key->qpn);
	return true;
}

static bool key_grants(const struct rl_key *key, u64 addr, u64 length, u32 access,
		       struct rl_why *why)
{
	/* A window has no lkey. */
	if (rl_key_is_window(key) && !(access & RL_ACCESS_REMOTE))
		return rl_refuse(why, KEY_UNKNOWN, key->value);
	if (access & ~key->access)
		return rl_refuse(why, KEY_ACCESS, key->value, access, key->access);
	if (length && !rl_key_covers(key, addr, length))
		return rl_refuse(why, KEY_RANGE, key->value, addr, length, key->iova, key->length);
	return true;
}

static bool take_use(struct rl_key *key)
{
	if (unlikely(!atomic_inc_not_zero(&key->uses)))
		return false;
	/* Other uses keep the count up for a while after a revocation. */
	if (likely(READ_ONCE(key->state) == RL_KEY_VALID))
		return true;
	rl_key_put(key);
	return false;
}

static struct rl_key *find_and_take_use(const struct rl_key_user *user, u32 value,
					struct rl_why *why)
{
	struct rl_key *key;

	while ((key = rl_key_find(user, value, why)) && !take_use(key)) {
		/* Pairs with rl_key_replace(): the next search finds the new key. */
		smp_rmb();
		if (!READ_ONCE(key->replaced)) {
			*why = RL_WHY(KEY_INVALID, value);
			return NULL;
		}
	}
	return key;
}

static noinline struct rl_key *use_or_explain(const struct rl_key_user *user, u32 value, u64 addr,
					      u64 length, u32 access, struct rl_why *why)
{
	struct rl_key *key = find_and_take_use(user, value, why);

	if (!key || (key_matches(key, user, value, why) &&
		     key_grants(key, addr, length, access, why)))
		return key;
	rl_key_put(key);
	return NULL;
}

/**
 * rl_key_use() - check an access against a key, and take a use of the key
 * @user: who presents the key
 * @value: the lkey or rkey
 * @addr: the start of the range
 * @length: its length; 0 skips the range check
 * @access: the IB_ACCESS_* rights that are needed
 * @why: receives the reason on failure
 *
 * Context: Under rcu_read_lock().
 * Return: the key, which the caller releases with rl_key_put(); or NULL.
 */
struct rl_key *rl_key_use(const struct rl_key_user *user, u32 value, u64 addr, u64 length,
			  u32 access, struct rl_why *why)
{
	struct rl_key *key = hinted_key(user);

	/* Usually it is the region that the QP used last, and the access is good. */
	if (likely(key && take_use(key))) {
		if (likely(key->value == value && key->pd == user->pd && !rl_key_is_window(key) &&
			   !(access & ~key->access) && rl_key_covers(key, addr, length)))
			return key;
		rl_key_put(key);
	}
	return use_or_explain(user, value, addr, length, access, why);
}

void rl_key_put(struct rl_key *key)
{
	/* The wake-up uses only the address, so the key may be gone by then. */
	if (atomic_dec_and_test(&key->uses))
		wake_up_var(&key->uses);
}

static bool may_invalidate(const struct rl_key *key, const struct rl_key_user *user, u32 value,
			   struct rl_why *why)
{
	if (key->state == RL_KEY_DEAD)
		return rl_refuse(why, KEY_UNKNOWN, value);
	if (key->type != RL_KEY_FAST && key->type != RL_KEY_WINDOW_2)
		return rl_refuse(why, KEY_PERMANENT, value);
	return key->state != RL_KEY_VALID || key_matches(key, user, value, why);
}

/**
 * rl_key_invalidate() - carry out a local or remote invalidation
 * @user: the QP that asks
 * @value: the key
 * @why: receives the reason for -EACCES
 *
 * Context: Under rcu_read_lock(), with bottom halves off.
 * Return: 0; -EACCES; or -EBUSY while a copy on another CPU still uses the key.
 * The caller then tries again, which is safe because invalidating twice succeeds.
 */
int rl_key_invalidate(const struct rl_key_user *user, u32 value, struct rl_why *why)
{
	struct rl_key *key = rl_key_find(user, value, why);
	int err = -EACCES;

	if (!key)
		return err;
	spin_lock(&key->lock);
	if (may_invalidate(key, user, value, why))
		err = rl_key_revoke(key) ? 0 : -EBUSY;
	spin_unlock(&key->lock);
	return err;
}
