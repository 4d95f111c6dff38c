/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Fault rules. All functions here may be called in any context, unless they say otherwise. */
#ifndef RL_CORE_FAULT_H
#define RL_CORE_FAULT_H

#include "core/why.h"
#include "uapi/rxe_like_abi.h"
#include "uapi/rxe_like_netlink.h"

/* What a rule does. */
struct rl_fault {
	u32 id;
	u32 delay_us;
	u32 clears;			/* rl_faults.clears when it fired */
	u32 error;
	u8 action;			/* enum rxe_like_action */
	bool executed;
	u8 status;
	u8 verb;
};

/* A selector or trigger of 0 is not set. Where 0 is a valid value, @given tells the two apart. */
struct rl_rule {
	struct list_head link;
	struct rl_fault fault;
	u64 given;			/* a bit for each attribute that it was added with */

	struct pid *pid;
	u32 qpn;
	u8 direction;
	u8 op;
	u8 bth_opcode;
	u8 wr_opcode;
	u32 wr_operations;		/* a bit for each RL_OPCODE_OPERATION that it is sent as */
	u64 wr_id;
	struct rl_range range;

	u64 after;
	u64 count;
	u32 every;
	u32 probability;
	u64 seed;

	u64 seen;
	u64 fired;
};

struct rl_faults {
	spinlock_t lock;		/* a leaf, taken with interrupts off */
	struct list_head rules;
	unsigned int count;
	bool on_packets;		/* some rule needs each packet as an skb of its own */
	struct rxe_like_device_status *status;	/* a page that providers map */
	u32 last_id;
	u32 clears;			/* how often rules have been cleared */
};

/* Something that a rule might select. */
struct rl_fault_event {
	const struct rl_subject *subject;
	struct rl_candidate candidate;
	u32 actions;			/* a bit for each action that applies to it */
	u8 direction;
	u8 verb;
	bool seen_leaving;		/* it is a packet that this same device sent */
	bool must_be_named;		/* only a rule that names its QP selects it */
};

int rl_faults_init(struct rl_faults *faults);
void rl_faults_destroy(struct rl_faults *faults);
int rl_rule_add(struct rl_faults *faults, struct rl_rule *rule, u32 *id);
void rl_rule_free(struct rl_rule *rule);
int rl_rules_clear(struct rl_faults *faults, u32 id);
bool rl_rule_next(struct rl_faults *faults, u32 after, struct rl_rule *copy);
bool rl_fault_fires(struct rl_dev *dev, const struct rl_fault_event *event, struct rl_fault *fault);
int rl_fault_verb(struct rl_dev *dev, enum rxe_like_verb verb, u32 qpn);

#endif /* RL_CORE_FAULT_H */
