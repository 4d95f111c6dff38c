/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device: one port on one netdev. */
#ifndef RL_CORE_DEVICE_H
#define RL_CORE_DEVICE_H

#include <linux/rhashtable-types.h>
#include <linux/skbuff.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "core/counters.h"
#include "core/fault.h"
#include "core/limits.h"
#include "core/why.h"
#include "core/work.h"

#define RL_PORT		1
#define RL_REMOVED_KEYS	256

struct rl_dev {
	struct ib_device ibdev;
	struct list_head link;
	struct net_device *netdev;	/* held until the device is freed */
	u64 instance;			/* tells it from earlier devices of the same name */
	struct kobject *net_folder;	/* these two belong to admin/parent.c */
	char net_link[IFNAMSIZ];

	bool loopback_wire;
	bool batch;
	bool shortcut;			/* packets may go round a bare link to another device */
	bool forced_down;		/* by an injected event */

	struct xarray qps;		/* by QPN, read under RCU */
	struct xarray ahs;		/* by AH number, read under RCU */
	struct xarray xrc_srqs;		/* by SRQ number: see transport/xrc.c */
	struct rhashtable keys;		/* by key index, read under RCU */
	atomic_long_t key_removals;
	atomic64_t removed_keys[RL_REMOVED_KEYS];	/* the latest, for rl_key_was_issued() */
	u32 next_ah;
	u32 next_srqn;

	struct rl_stats stats;		/* all that no bound counter counts */
	struct xarray bound_stats;	/* by counter id */
	struct rl_events retired;	/* what freed counters had counted */
	struct mutex stats_lock;	/* guards those two, and every gather */

	atomic_t bad_pkeys, bad_qkeys;	/* for ibv_query_port() */
	struct rl_limits limits;
	struct rl_faults faults;
	struct rl_log log;

	/* Packets that a fault delays, in the order in which they are due. */
	struct sk_buff_head delayed;
	struct hrtimer delay_timer;

	/* These belong to transport/error_poll.c. */
	struct hrtimer error_poll_timer;
	struct work_struct error_poll_work;

	atomic_t parked;		/* packets that wait for page faults, in all QPs */
	unsigned int attachments;	/* of QPs to multicast groups; under the RTNL */

	spinlock_t port_lock;		/* guards the next two */
	bool port_active;		/* as last announced */
	u32 port_cap_flags;
};

static inline struct rl_dev *to_rl_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct rl_dev, ibdev);
}

static inline bool rl_faults_set(const struct rl_dev *dev)
{
	return unlikely(READ_ONCE(dev->faults.count));
}

static inline bool rl_packet_faults_set(const struct rl_dev *dev)
{
	return unlikely(READ_ONCE(dev->faults.on_packets));
}

#endif /* RL_CORE_DEVICE_H */
