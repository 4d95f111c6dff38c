// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/siphash.h>
#include <linux/slab.h>

#include "core/device.h"

/*
 * On from the first rule. It stays on, since QEMU's emulation can run a stale
 * breakpoint, and so oops, when code is patched while another CPU runs it.
 */
DEFINE_STATIC_KEY_FALSE(rl_faults_key);

void rl_faults_init(struct rl_faults *faults)
{
	spin_lock_init(&faults->lock);
	INIT_LIST_HEAD(&faults->rules);
}

void rl_rule_free(struct rl_rule *rule)
{
	put_pid(rule->pid);
	kfree(rule);
}

/* Takes over @rule if it succeeds. */
int rl_rule_add(struct rl_faults *faults, struct rl_rule *rule, u32 *id)
{
	bool room;

	static_branch_enable(&rl_faults_key);

	spin_lock_irq(&faults->lock);
	room = faults->count < RXE_LIKE_MAX_RULES;
	if (room) {
		*id = ++faults->last_id;
		rule->fault.id = *id;
		list_add_tail(&rule->link, &faults->rules);
		WRITE_ONCE(faults->count, faults->count + 1);
	}
	spin_unlock_irq(&faults->lock);

	return room ? 0 : -ENOSPC;
}

/* Removes the rule @id, or all of them if that is 0. */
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

static bool selects(const struct rl_rule *rule, const struct rl_occasion *occasion)
{
	/* A rule that would select a looped packet both ways has had its turn. */
	if (occasion->seen_leaving && !rule->direction && !rule->qpn && !rule->pid)
		return false;

	return (occasion->actions & BIT(rule->fault.action)) &&
	       rule->fault.verb == occasion->verb &&
	       (!rule->qpn || rule->qpn == occasion->subject->qpn) &&
	       (!rule->pid || rule->pid == occasion->subject->owner.pid) &&
	       (!rule->direction || rule->direction == occasion->direction) &&
	       (!rule->op || rule->op == occasion->op) &&
	       (!(rule->given & BIT_ULL(RXE_LIKE_A_BTH_OPCODE)) ||
		rule->bth_opcode == occasion->bth_opcode);
}

/* A function of the seed and the event's number alone, and fair from the first draw on. */
static u32 draw(const struct rl_rule *rule)
{
	siphash_key_t key = { { rule->seed } };

	return reciprocal_scale(siphash_1u64(rule->seen, &key), RXE_LIKE_PPB);
}

static bool triggers(struct rl_rule *rule)
{
	u64 nth;

	if (++rule->seen <= rule->after || (rule->count && rule->fired == rule->count))
		return false;
	nth = rule->seen - rule->after;
	if (rule->every && do_div(nth, rule->every))
		return false;
	return !(rule->given & BIT_ULL(RXE_LIKE_A_PROBABILITY)) ||
	       draw(rule) < rule->probability;
}

/* Every rule that selects @occasion counts it. The oldest that triggers fires. */
bool rl_fault_fires(struct rl_dev *dev, const struct rl_occasion *occasion, struct rl_fault *fault)
{
	struct rl_rule *rule;
	unsigned long flags;
	bool fired = false;

	spin_lock_irqsave(&dev->faults.lock, flags);
	list_for_each_entry(rule, &dev->faults.rules, link) {
		if (selects(rule, occasion) && triggers(rule) && !fired) {
			rule->fired++;
			*fault = rule->fault;
			fault->clears = dev->faults.clears;
			fired = true;
		}
	}
	spin_unlock_irqrestore(&dev->faults.lock, flags);

	if (fired)
		rl_log_add(dev, occasion->subject,
			   &RL_WHY(INJECTED, fault->id, fault->action,
				   fault->status ?: fault->verb ?: fault->delay_us));
	return fired;
}

/* The error that a rule wants the calling verb to fail with, or 0. */
int rl_fault_verb(struct rl_dev *dev, enum rxe_like_verb verb, u32 qpn)
{
	struct rl_subject subject = { .qpn = qpn };
	struct rl_occasion occasion = {
		.subject = &subject,
		.actions = BIT(RXE_LIKE_ACTION_FAIL),
		.verb = verb,
	};
	struct rl_fault fault;
	bool fired;

	if (!rl_faults_set(dev))
		return 0;
	rl_owner_get_caller(&subject.owner);
	fired = rl_fault_fires(dev, &occasion, &fault);
	rl_owner_put(&subject.owner);
	return fired ? -fault.error : 0;
}
