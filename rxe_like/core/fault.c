// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Keeps a device's fault rules, and decides which events they select and when they fire.
 * Others act on that: net/mangle.c on packets, transport/ on requests and receives,
 * queue/cq.c on completions, and verbs/ on calls.
 */
#include <linux/siphash.h>
#include <linux/slab.h>

#include "core/device.h"
#include "wire/packet.h"

int rl_faults_init(struct rl_faults *faults)
{
	spin_lock_init(&faults->lock);
	INIT_LIST_HEAD(&faults->rules);
	faults->status = (void *)get_zeroed_page(GFP_KERNEL);
	return faults->status ? 0 : -ENOMEM;
}

/* Mappings of the status page hold their own references to it. */
void rl_faults_destroy(struct rl_faults *faults)
{
	rl_rules_clear(faults, 0);
	free_page((unsigned long)faults->status);
}

/* Only what a rule can hit takes a slower path: a provider asks about a verb, or packets part. */
static void summarize_rules(struct rl_faults *faults)
{
	struct rl_rule *rule;
	bool on_packets = false;
	u64 verbs = 0;

	BUILD_BUG_ON(BITS_PER_TYPE(verbs) < RXE_LIKE_VERB_END);
	lockdep_assert_held(&faults->lock);

	list_for_each_entry(rule, &faults->rules, link) {
		verbs |= BIT_ULL(rule->fault.verb);
		on_packets |= rule->fault.action <= RXE_LIKE_ACTION_CORRUPT;
	}
	WRITE_ONCE(faults->on_packets, on_packets);
	WRITE_ONCE(faults->status->failing_verbs, verbs);
}

void rl_rule_free(struct rl_rule *rule)
{
	put_pid(rule->pid);
	kfree(rule);
}

/* If this succeeds, the device owns @rule. The caller is a task. */
int rl_rule_add(struct rl_faults *faults, struct rl_rule *rule, u32 *id)
{
	bool room;

	spin_lock_irq(&faults->lock);
	room = faults->count < RXE_LIKE_MAX_RULES;
	if (room) {
		*id = ++faults->last_id;
		rule->fault.id = *id;
		list_add_tail(&rule->link, &faults->rules);
		WRITE_ONCE(faults->count, faults->count + 1);
		summarize_rules(faults);
	}
	spin_unlock_irq(&faults->lock);

	return room ? 0 : -ENOSPC;
}

/* Removes the rule @id, or all of them if that is 0. The caller is a task. */
int rl_rules_clear(struct rl_faults *faults, u32 id)
{
	struct rl_rule *rule, *next;
	LIST_HEAD(cleared);

	spin_lock_irq(&faults->lock);
	list_for_each_entry_safe(rule, next, &faults->rules, link) {
		if (id && rule->fault.id != id)
			continue;
		list_move(&rule->link, &cleared);
		WRITE_ONCE(faults->count, faults->count - 1);
		WRITE_ONCE(faults->clears, faults->clears + 1);
	}
	summarize_rules(faults);
	spin_unlock_irq(&faults->lock);

	if (id && list_empty(&cleared))
		return -ENOENT;
	list_for_each_entry_safe(rule, next, &cleared, link)
		rl_rule_free(rule);
	return 0;
}

/* Copies the first rule with an id above @after. The caller puts the copy's pid. */
bool rl_rule_next(struct rl_faults *faults, u32 after, struct rl_rule *copy)
{
	struct rl_rule *rule;
	bool found = false;

	spin_lock_irq(&faults->lock);
	list_for_each_entry(rule, &faults->rules, link) {
		found = rule->fault.id > after;
		if (found) {
			*copy = *rule;
			get_pid(copy->pid);
			break;
		}
	}
	spin_unlock_irq(&faults->lock);
	return found;
}

#define rule_has(rule, attr) ((rule)->given & BIT_ULL(RXE_LIKE_A_##attr))

/* A packet or a receive does not have the request's opcode, but its own opcode tells of it. */
static bool wr_opcode_matches(const struct rl_rule *rule, const struct rl_candidate *candidate)
{
	if (candidate->has_wr_opcode)
		return rule->wr_opcode == candidate->wr_opcode;
	return rule->wr_operations &
	       BIT(rl_opcodes[candidate->bth_opcode].operation & RL_OPCODE_OPERATION);
}

static bool candidate_matches(const struct rl_rule *rule, const struct rl_candidate *candidate)
{
	return (!rule->op || rule->op == candidate->op) &&
	       (!rule_has(rule, BTH_OPCODE) || rule->bth_opcode == candidate->bth_opcode) &&
	       (!rule_has(rule, WR_OPCODE) || wr_opcode_matches(rule, candidate)) &&
	       (!rule_has(rule, WR_ID) ||
		(candidate->has_wr_id && rule->wr_id == candidate->wr_id)) &&
	       (!rule->range.length || rl_ranges_overlap(&rule->range, &candidate->range));
}

static bool rule_selects(const struct rl_rule *rule, const struct rl_fault_event *event)
{
	if (event->must_be_named && !rule->qpn)
		return false;
	/* This rule matched the packet on transmit, so do not count it again on receive. */
	if (event->seen_leaving && !rule->direction && !rule->qpn && !rule->pid)
		return false;

	return (event->actions & BIT(rule->fault.action)) &&
	       rule->fault.verb == event->verb &&
	       (!rule->qpn || rule->qpn == event->subject->qpn) &&
	       (!rule->pid || rule->pid == event->subject->owner.pid) &&
	       (!rule->direction || rule->direction == event->direction) &&
	       candidate_matches(rule, &event->candidate);
}

/* The result depends only on the seed and the event's number, so a run can be repeated. */
static u32 random_draw(const struct rl_rule *rule)
{
	siphash_key_t key = { { rule->seed } };

	return reciprocal_scale(siphash_1u64(rule->seen, &key), RXE_LIKE_PPB);
}

static bool rule_triggers(struct rl_rule *rule)
{
	u64 nth;

	if (++rule->seen <= rule->after || (rule->count && rule->fired == rule->count))
		return false;
	nth = rule->seen - rule->after;
	if (rule->every && do_div(nth, rule->every))
		return false;
	return !rule_has(rule, PROBABILITY) || random_draw(rule) < rule->probability;
}

/* Every rule that selects @event counts it. The oldest that triggers fires. */
bool rl_fault_fires(struct rl_dev *dev, const struct rl_fault_event *event, struct rl_fault *fault)
{
	struct rl_rule *rule;
	unsigned long flags;
	bool fired = false;

	spin_lock_irqsave(&dev->faults.lock, flags);
	list_for_each_entry(rule, &dev->faults.rules, link) {
		if (rule_selects(rule, event) && rule_triggers(rule) && !fired) {
			rule->fired++;
			*fault = rule->fault;
			fault->clears = dev->faults.clears;
			fired = true;
		}
	}
	spin_unlock_irqrestore(&dev->faults.lock, flags);

	if (fired)
		rl_log_add_hit(dev, event->subject,
			       &RL_WHY(INJECTED, fault->id, fault->action,
				       fault->status ?: fault->verb ?: fault->delay_us,
				       fault->executed), &event->candidate);
	return fired;
}

/* Returns the error that a rule wants the calling verb to fail with, or 0. */
int rl_fault_verb(struct rl_dev *dev, enum rxe_like_verb verb, u32 qpn)
{
	struct rl_subject subject = { .qpn = qpn };
	struct rl_fault_event event = {
		.subject = &subject,
		.actions = BIT(RXE_LIKE_ACTION_FAIL),
		.verb = verb,
	};
	struct rl_fault fault;
	bool fired;

	/* ib_mad calls verbs on QP 1 only to recover it, and never tries a second time. */
	if (!rl_faults_set(dev) || qpn == RL_GSI_QPN)
		return 0;
	rl_owner_get_caller(&subject.owner);
	fired = rl_fault_fires(dev, &event, &fault);
	rl_owner_put(&subject.owner);
	return fired ? -fault.error : 0;
}
