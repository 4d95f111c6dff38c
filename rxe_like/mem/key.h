/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The keys of regions and windows, which share one table in each device.
 *
 * A key is FREE, VALID or DRAINING, and DEAD once it is removed. Code that touches
 * the key's memory first takes a "use", a counted reference that it can get only
 * while the key is VALID. The range and rights change only while the key is FREE,
 * so they are stable during a use. Revoking a key makes it DRAINING, and it
 * becomes FREE when the last use has been put.
 */
#ifndef RL_MEM_KEY_H
#define RL_MEM_KEY_H

#include <linux/rhashtable-types.h>

#include "core/device.h"

#define RL_KEY_INDEX_SHIFT	8
#define RL_KEY_VARIANT		0xff

#define RL_ACCESS_FLUSH		(IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT)
#define RL_ACCESS_REMOTE	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE |	\
				 IB_ACCESS_REMOTE_ATOMIC | RL_ACCESS_FLUSH)
/* Nothing here is persistent, so no key can promise that of a flush. */
#define RL_ACCESS_GRANTED	(RL_ACCESS_REMOTE & ~IB_ACCESS_FLUSH_PERSISTENT)
#define RL_ACCESS_REMOTE_WRITES	(IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define RL_ACCESS_WRITES	(IB_ACCESS_LOCAL_WRITE | RL_ACCESS_REMOTE_WRITES)

enum rl_key_type {
	RL_KEY_USER,
	RL_KEY_DMA,
	RL_KEY_FAST,
	RL_KEY_WINDOW_1,
	RL_KEY_WINDOW_2,
};

enum rl_key_state {
	RL_KEY_FREE,
	RL_KEY_VALID,
	RL_KEY_DRAINING,
	RL_KEY_DEAD,
};

struct rl_mr;

struct rl_key {
	struct rhash_head node;
	u32 index;
	u8 type;
	u8 state;
	bool replaced;		/* another key has taken its value and its place in the table */
	atomic_t uses;		/* one more while VALID */
	spinlock_t lock;	/* the state; inside a QP's lock, a window's outside its region's */
	const struct ib_pd *pd;	/* only ever compared */
	unsigned int windows;	/* bound to this region */
	struct rl_owner owner;	/* its creator; whoever frees the key puts it */
	kuid_t uid;		/* the owner's, which can be read under RCU; or invalid */

	/* What it grants. */
	u32 value;
	u32 access;
	u32 qpn;		/* of a type 2 window */
	u64 iova;
	u64 length;
	struct rl_mr *mr;
	u64 offset;		/* where iova lies in the region's pages */
};

/*
 * Caches the key that a QP found last, since a lookup is a tenth of a small request's time.
 * It is valid until the device removes any key.
 */
struct rl_key_hint {
	struct rl_key *key;
	unsigned long removals;
};

/* The QP or verb that presents a key. */
struct rl_key_user {
	struct rl_dev *dev;
	const struct ib_pd *pd;
	struct rl_key_hint *hint;	/* may be NULL */
	u32 qpn;			/* that type 2 windows are bound to, or 0 for none */
	bool in_order;			/* its copies must write in ascending order */
};

static inline bool rl_key_is_window(const struct rl_key *key)
{
	return key->type >= RL_KEY_WINDOW_1;
}

static inline bool rl_key_covers(const struct rl_key *key, u64 addr, u64 length)
{
	return addr >= key->iova && length <= key->length &&
	       addr - key->iova <= key->length - length;
}

int rl_keys_init(struct rl_dev *dev);
void rl_keys_destroy(struct rl_dev *dev);
void rl_key_init(struct rl_key *key, struct ib_pd *pd, enum rl_key_type type);
rl_err_t rl_key_add(struct rl_key *key, struct ib_pd *pd, enum rl_key_type type);
rl_err_t rl_key_remove(struct rl_dev *dev, struct rl_key *key);
rl_err_t rl_key_replace(struct rl_dev *dev, struct rl_key *old, struct rl_key *key);
bool rl_key_was_issued(struct rl_dev *dev, u32 value, kuid_t *uid);
struct rl_key *rl_key_find(const struct rl_key_user *user, u32 value, struct rl_why *why);
struct rl_key *rl_key_use(const struct rl_key_user *user, u32 value, u64 addr, u64 length,
			  u32 access, struct rl_why *why);
void rl_key_put(struct rl_key *key);
void rl_key_validate(struct rl_key *key);
bool rl_key_revoke(struct rl_key *key);
int rl_key_invalidate(const struct rl_key_user *user, u32 value, struct rl_why *why);

#endif /* RL_MEM_KEY_H */
