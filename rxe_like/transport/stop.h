/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the rest of the transport shares with the scheduler: the reasons for which
 * a sender stops, and the scheduler's state in each QP. schedule.c acts on them.
 */
#ifndef RL_TRANSPORT_STOP_H
#define RL_TRANSPORT_STOP_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

enum rl_stop {
	RL_STOP_NONE,		/* it did all that it was asked to */
	RL_STOP_PEER,		/* it waits for an ACK, a response, or a change of state */
	RL_STOP_FAILED,		/* the request failed, and the failure has been recorded */
	RL_STOP_BUDGET,		/* this burst has done as much as a burst may */
	RL_STOP_CREDIT,		/* too many of the QP's packets are still below IP */
	RL_STOP_CPU,		/* those packets wait on another CPU, and it would overtake them */
	RL_STOP_PAGE,		/* a page of an on-demand region is being fetched */
	RL_STOP_RATE,		/* congestion control wants a pause */
	RL_STOP_MEMORY,		/* an allocation failed */
	RL_STOP_BUSY,		/* a key or a page table is in use, or a backlog is too long */
	RL_STOP_QDISC,		/* the netdev's queue is full */
	RL_STOP_HELD,		/* "rxe-like check" holds the next request */
	RL_STOP_PAUSED,		/* the responder reorders accesses to a loosened region */
	RL_NUM_STOPS
};

/* The times at which the scheduler runs a QP. The requester's own are in struct rl_retry. */
enum rl_deadline {
	RL_DEADLINE_BACKOFF,	/* try again after a shortage whose end nothing announces */
	RL_DEADLINE_RATE,	/* the rate limit allows the next packet */
	RL_DEADLINE_MODERATION,	/* doorbells have gathered for long enough */
	RL_DEADLINE_HOLD,	/* a held request is overdue */
	RL_DEADLINE_PAUSE,	/* the responder's pause ends */
	RL_NUM_DEADLINES
};

struct rl_moderation {
	u64 last_doorbell;	/* 0 unless that doorbell could have waited */
	u32 last_msn;		/* the responder's MSN at that doorbell */
	u32 posted;		/* the count of requests at that doorbell */
	bool held;		/* it did wait */
	u8 streak;		/* how many have come in quick succession */
	bool gathering;		/* our own copy of RXE_LIKE_SQ_GATHERING */
};

/* This belongs to turn.c. */
struct rl_turn {
	u32 doorbells;		/* since the peer last wrote to us */
	u32 last_doorbells;	/* the same, in the turn before */
	u32 writes;		/* of the peer, since the last doorbell */
	u32 last_writes;	/* the same, in the turn before */
	u32 answer_writes;	/* how many of them are likely to make up its answer */
	u16 crowded;		/* turns that ended while another task wanted the CPU */
	u8 backoff;
	u8 doubt;		/* turns until the count of writes is trusted again */
	u8 ticks;		/* how often the timer is yet to hand the CPU over */
	bool awaited;		/* a doorbell sleeps until the answer has come */
	bool was_overdue;	/* the last request was started by its deadline */
};

struct rl_schedule {
	unsigned long deadlines_set;	/* a bit for each entry of deadline[] that is valid */
	u64 deadline[RL_NUM_DEADLINES];
	u64 look_at;			/* as promised to "rxe-like check", or 0 */
	u64 timer_at;			/* 0 unless the timer is running */
	unsigned int timer_deferrals;	/* callers that have promised to start the timer */
	struct hrtimer timer;
	struct workqueue_struct *wq;
	struct work_struct work;
};

/* Translates the errors of a copy or of the network that mean "try again later". */
static inline enum rl_stop rl_stop_for(int err)
{
	switch (err) {
	case -EAGAIN:
		return RL_STOP_PAGE;
	case -EBUSY:
		return RL_STOP_BUSY;
	case -ENOBUFS:
		return RL_STOP_QDISC;
	default:
		return RL_STOP_MEMORY;
	}
}

#endif /* RL_TRANSPORT_STOP_H */
