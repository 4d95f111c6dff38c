/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The record of recent failures, which `rxe-like why` explains. */
#ifndef RL_CORE_WHY_H
#define RL_CORE_WHY_H

#include <linux/in6.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include "core/candidate.h"
#include "core/owner.h"
#include "core/reason.h"

#define RL_LOG_RECORDS 256

struct rl_dev;

/* The process, QP and peer that a failure concerns. Unknown fields are zero. */
struct rl_subject {
	struct rl_owner owner;
	struct in6_addr peer;
	u32 qpn;
	u32 peer_qpn;
	bool inbound;
	bool reported;		/* the program says so, and the device has not seen it */
};

struct rl_record {
	struct list_head link;
	struct rl_subject subject;
	struct rl_why why;
	struct rl_candidate hit;	/* of an injected fault, the last time it happened */
	u64 seq;			/* 0 while unused */
	u64 time_ns;
	u64 times;
};

struct rl_log {
	spinlock_t lock;		/* a leaf, taken with interrupts off */
	struct list_head records;	/* oldest first */
	struct rl_record *storage;
	u64 seq;
};

int rl_log_init(struct rl_log *log);
void rl_log_destroy(struct rl_log *log);
void rl_log_add(struct rl_dev *dev, const struct rl_subject *subject, const struct rl_why *why);
void rl_log_add_hit(struct rl_dev *dev, const struct rl_subject *subject, const struct rl_why *why,
		    const struct rl_candidate *hit);
bool rl_log_next(struct rl_log *log, u64 after, struct rl_record *copy);

#endif /* RL_CORE_WHY_H */
