/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Events are counted per CPU, and gathered into totals when somebody asks. */
#ifndef RL_CORE_COUNTERS_H
#define RL_CORE_COUNTERS_H

#include <linux/percpu.h>

#include "core/gather.h"

struct rl_dev;

struct rl_events {
	u64 count[RL_NUM_EVENTS];
};

/* Each event goes to exactly one of these: the port's, or its QP's bound counter. */
struct rl_stats {
	struct rl_events __percpu *events;
	struct rl_gather gather;
};

static inline void rl_count_add(struct rl_stats *stats, enum rl_counter id, u64 amount)
{
	this_cpu_add(stats->events->count[id], amount);
}

static inline void rl_count(struct rl_stats *stats, enum rl_counter id)
{
	rl_count_add(stats, id, 1);
}

/* RL_CNT_IP(ipv6, IN_PKTS) is RL_CNT_IP4_IN_PKTS or RL_CNT_IP6_IN_PKTS. */
#define RL_CNT_IP(ipv6, name) ((ipv6) ? RL_CNT_IP6_##name : RL_CNT_IP4_##name)

#define RL_BOTH_IP(events, name) rl_events_sum(events, RL_CNT_IP4_##name, RL_CNT_IP6_##name)

static inline u64 rl_events_sum(const struct rl_events *events, enum rl_counter a,
				enum rl_counter b)
{
	return events->count[a] + events->count[b];
}

int rl_stats_init(struct rl_stats *stats);
void rl_stats_destroy(struct rl_stats *stats);
void rl_stats_add_to(const struct rl_stats *stats, struct rl_events *sum);
void rl_stats_read(struct rl_stats *stats, u64 *totals);
void rl_port_events(struct rl_dev *dev, struct rl_events *sum);

#endif /* RL_CORE_COUNTERS_H */
