// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Each device's record of recent failures. It has a fixed size. A failure that
 * repeats an earlier one is counted in that record and does not take a new one.
 */
#include <linux/slab.h>
#include <net/ipv6.h>

#include "core/device.h"
#include "core/trace.h"

/*
 * A peer can cause these at line rate, with values that differ every time. They
 * count as repeats whatever their values, so that they cannot fill the record.
 */
static const bool floods[RXE_LIKE_REASON_END] = {
	[RXE_LIKE_REASON_TRUNCATED]		= true,
	[RXE_LIKE_REASON_BAD_ICRC]		= true,
	[RXE_LIKE_REASON_BAD_OPCODE]		= true,
	[RXE_LIKE_REASON_MALFORMED]		= true,
	[RXE_LIKE_REASON_PSN_AHEAD]		= true,
	[RXE_LIKE_REASON_PSN_BEHIND]		= true,
	[RXE_LIKE_REASON_RESULT_FORGOTTEN]	= true,
	[RXE_LIKE_REASON_STRAY_RESPONSE]	= true,
};

int rl_log_init(struct rl_log *log)
{
	int i;

	spin_lock_init(&log->lock);
	INIT_LIST_HEAD(&log->records);
	log->storage = kvcalloc(RL_LOG_RECORDS, sizeof(*log->storage), GFP_KERNEL);
	if (!log->storage)
		return -ENOMEM;
	for (i = 0; i < RL_LOG_RECORDS; i++)
		list_add(&log->storage[i].link, &log->records);
	return 0;
}

void rl_log_destroy(struct rl_log *log)
{
	struct rl_record *record;

	list_for_each_entry(record, &log->records, link)
		rl_owner_put(&record->subject.owner);
	kvfree(log->storage);
}

static bool is_repeat(const struct rl_record *record, const struct rl_subject *subject,
		      const struct rl_why *why)
{
	return record->why.reason == why->reason && record->subject.qpn == subject->qpn &&
	       record->subject.owner.pid == subject->owner.pid &&
	       record->subject.reported == subject->reported &&
	       ipv6_addr_equal(&record->subject.peer, &subject->peer) &&
	       (floods[why->reason] || !memcmp(record->why.value, why->value, sizeof(why->value)));
}

/* Returns the record that this failure repeats. If there is none, recycles the oldest. */
static struct rl_record *record_for(struct rl_log *log, const struct rl_subject *subject,
				    const struct rl_why *why)
{
	struct rl_record *record;

	list_for_each_entry_reverse(record, &log->records, link)
		if (is_repeat(record, subject, why))
			return record;

	record = list_first_entry(&log->records, struct rl_record, link);
	record->times = 0;
	return record;
}

/**
 * rl_log_add_hit() - record a failure, and trace it
 * @dev: the device
 * @subject: whom it concerns; the record takes its own reference to the owner
 * @why: the reason and its values
 * @hit: what a fault rule has hit; it may differ between repeats
 *
 * Context: Any. Takes the log's lock, which is a leaf.
 */
void rl_log_add_hit(struct rl_dev *dev, const struct rl_subject *subject, const struct rl_why *why,
		    const struct rl_candidate *hit)
{
	struct rl_log *log = &dev->log;
	struct rl_record *record;
	unsigned long flags;

	trace_rxe_like_reason(&dev->ibdev, subject->qpn, why);

	spin_lock_irqsave(&log->lock, flags);
	record = record_for(log, subject, why);
	rl_owner_hold(&subject->owner);
	rl_owner_put(&record->subject.owner);
	record->subject = *subject;
	record->why = *why;
	record->hit = *hit;
	record->time_ns = ktime_get_real_ns();
	record->times++;
	WRITE_ONCE(log->seq, log->seq + 1);
	record->seq = log->seq;
	list_move_tail(&record->link, &log->records);
	spin_unlock_irqrestore(&log->lock, flags);
}

/* Records a failure that no rule has caused. */
void rl_log_add(struct rl_dev *dev, const struct rl_subject *subject, const struct rl_why *why)
{
	static const struct rl_candidate nothing;

	rl_log_add_hit(dev, subject, why, &nothing);
}

/**
 * rl_log_next() - copy the oldest record that is newer than a sequence number
 * @log: the device's log
 * @after: the sequence number
 * @copy: receives the record; the caller must rl_owner_put() its owner
 *
 * Context: Process context.
 * Return: false if there is no such record.
 */
bool rl_log_next(struct rl_log *log, u64 after, struct rl_record *copy)
{
	struct rl_record *record;
	bool found = false;

	spin_lock_irq(&log->lock);
	list_for_each_entry(record, &log->records, link) {
		found = record->seq > after;
		if (found) {
			*copy = *record;
			rl_owner_hold(&copy->subject.owner);
			break;
		}
	}
	spin_unlock_irq(&log->lock);
	return found;
}
