// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creates memory windows, and binds them to regions. */
#include <linux/slab.h>

#include "compat.h"
#include "mem/window.h"

/* Programs often pass their region's flags, so local write is accepted and ignored. */
#define WINDOW_ACCESS (RL_ACCESS_GRANTED | IB_ZERO_BASED | IB_ACCESS_LOCAL_WRITE)

static void window_free(struct rl_window *window)
{
	rl_owner_put(&window->key.owner);
	kfree_rcu(window, rcu);
}

rl_err_t rl_window_create(struct ib_pd *pd, enum ib_mw_type type, struct rl_window **result)
{
	struct rl_window *window = kzalloc(sizeof(*window), GFP_KERNEL_ACCOUNT);
	rl_err_t err;

	if (!window)
		return rl_no_memory(to_rl_dev(pd->device), sizeof(*window));
	err = rl_key_add(&window->key, pd,
			 type == IB_MW_TYPE_1 ? RL_KEY_WINDOW_1 : RL_KEY_WINDOW_2);
	if (err)
		window_free(window);
	else
		*result = window;
	return err;
}

void rl_window_destroy(struct rl_dev *dev, struct rl_window *window)
{
	rl_key_remove(dev, &window->key);
	window_free(window);
}

static bool may_bind(const struct rl_key *key, u32 rkey, const struct rl_binding *binding,
		     struct rl_why *why)
{
	bool type_2 = key->type == RL_KEY_WINDOW_2;

	if (!rl_key_is_window(key) || key->state == RL_KEY_DEAD)
		return rl_refuse(why, KEY_UNKNOWN, rkey);
	if (type_2 && key->state == RL_KEY_VALID)
		return rl_refuse(why, KEY_IN_USE, key->value);
	/* Only type 1 unbinds by a length of 0, and only type 2 can be zero-based. */
	if ((binding->access & ~(WINDOW_ACCESS | IB_ACCESS_MW_BIND)) ||
	    (type_2 ? !binding->length : binding->access & IB_ZERO_BASED))
		return rl_refuse(why, WR_BIND, rkey, binding->key, binding->access);
	return true;
}

/* Counts a window in its region, which then cannot be removed. Fails if removal has begun. */
static bool hold_region(struct rl_key *region)
{
	bool valid;

	spin_lock_nested(&region->lock, SINGLE_DEPTH_NESTING);
	valid = region->state == RL_KEY_VALID;
	region->windows += valid;
	spin_unlock(&region->lock);
	return valid;
}

static int bind_to_region(struct rl_key *key, const struct rl_key_user *user, u32 lkey,
			  const struct rl_binding *binding, struct rl_why *why)
{
	u32 needs = IB_ACCESS_MW_BIND |
		    (binding->access & RL_ACCESS_REMOTE_WRITES ? IB_ACCESS_LOCAL_WRITE : 0);
	struct rl_key *region = rl_key_use(user, lkey, binding->addr, binding->length, needs, why);
	int err = 0;

	if (!region)
		return -EACCES;
	if (!rl_key_revoke(key)) {
		err = -EBUSY;
	} else if (region->type != RL_KEY_USER || !hold_region(region)) {
		*why = RL_WHY(KEY_INVALID, lkey);
		/* After a re-registration, the next try finds the new region. */
		err = READ_ONCE(region->replaced) ? -EBUSY : -EACCES;
	} else {
		key->qpn = key->type == RL_KEY_WINDOW_2 ? user->qpn : 0;
		rl_key_grant(key, binding, region->mr,
			     region->offset + (binding->addr - region->iova));
	}
	rl_key_put(region);
	return err;
}

/**
 * rl_window_bind() - carry out a bind work request
 * @user: the QP that asks
 * @rkey: the window's present key
 * @lkey: the region's key
 * @binding: the range, new key and rights; a length of 0 unbinds a type 1 window
 * @why: receives the reason for -EACCES
 *
 * Context: Under rcu_read_lock(), with bottom halves off.
 * Return: 0; -EACCES; or -EBUSY if the old binding is still in use, so try again.
 */
int rl_window_bind(const struct rl_key_user *user, u32 rkey, u32 lkey,
		   const struct rl_binding *binding, struct rl_why *why)
{
	struct rl_key *key = rl_key_find(user, rkey, why);
	int err;

	if (!key)
		return -EACCES;
	spin_lock(&key->lock);
	if (!may_bind(key, rkey, binding, why))
		err = -EACCES;
	else if (binding->length)
		err = bind_to_region(key, user, lkey, binding, why);
	else
		err = rl_key_revoke(key) ? 0 : -EBUSY;
	spin_unlock(&key->lock);
	return err;
}
