/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Watches: each keeps a record of peers' writes and atomics until its owner reads it. */
#ifndef CORE_WATCH_H
#define CORE_WATCH_H

#include <linux/kfifo.h>

#include "core/device.h"

/* An atomic, or the part of a write that lies in one packet and one page. */
struct rl_access {
	struct rl_range range;
	struct rxe_like_operands atomic[RXE_LIKE_MAX_WORDS];
	struct in6_addr peer;
	u32 qpn;
	u32 peer_qpn;
	u32 rkey;
	u32 psn;
	u8 wr_opcode;
	/* An atomic's has all its words. For a write, rl_watch_record() chooses one. */
	struct rl_change change;

	/* rl_watch_record() fills in the rest. */
	u64 time_ns;
	u64 word;		/* the address of a write's chosen word */
};

/* A record is an access, or else counts those that were lost at its place. */
struct rl_watch_record {
	struct rl_access access;
	u64 lost;
};

struct rl_watch {
	struct list_head link;
	struct rcu_head rcu;

	/* The netlink socket that reads it. Closing that ends the watch. */
	const struct sock *sock;

	/* What it selects. */
	u64 instance;		/* of the device */
	struct rl_range range;
	struct rl_owner viewer;
	bool all_users;
	bool changes_only;

	u64 lost;		/* since the newest record */
	DECLARE_KFIFO(records, struct rl_watch_record, RXE_LIKE_WATCH_RECORDS);
};

extern unsigned int rl_watch_count;
/* Held around a watched access and its record, so that records have the order of the accesses. */
extern spinlock_t rl_watch_lock;

/* This is all that the data path pays while nobody watches. */
static inline bool rl_watches_exist(void)
{
	return unlikely(READ_ONCE(rl_watch_count));
}

void rl_watch_free(struct rl_watch *watch);
int rl_watch_add(struct rl_watch *watch);
void rl_watches_remove(bool all);
bool rl_is_watched(const struct rl_dev *dev, const struct rl_owner *owner,
		   const struct rl_range *range);
void rl_watch_record(const struct rl_dev *dev, const struct rl_owner *owner,
		     struct rl_access *access,
		     const void *old, const void *new);
int rl_watch_take(const struct rl_dev *dev, const struct sock *sock,
		  struct rl_watch_record *record);

#endif
