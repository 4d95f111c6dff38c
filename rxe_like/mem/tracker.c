// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * "rxe-like check" wants to know for each request whether the program still has the pages that
 * its region has pinned. Comparing them costs as much as the request does. But they can differ only
 * once the kernel has changed the program's page table, and a tracker is told of that. Until then
 * the region is intact, and afterwards it is disturbed for good.
 *
 * The device's status page counts the disturbed regions. While there are none, the checker need not
 * ask about pages, and can safely read a request's source itself.
 */
#include <linux/mmu_notifier.h>
#include <linux/pkeys.h>
#include <linux/slab.h>
#include <rdma/ib_umem.h>

#include "compat.h"
#include "mem/tracker.h"

struct rl_tracker {
	struct mmu_interval_notifier notifier;
	atomic_t *disturbed_regions;
	int is_disturbed;
};

/* fork() only takes the right to write away. A copy on write is an event of its own. */
static bool keeps_pages(enum mmu_notifier_event event)
{
	return event == MMU_NOTIFY_PROTECTION_PAGE || event == MMU_NOTIFY_SOFT_DIRTY;
}

static bool disturb(struct mmu_interval_notifier *notifier, const struct mmu_notifier_range *range,
		    unsigned long seq)
{
	struct rl_tracker *tracker = container_of(notifier, struct rl_tracker, notifier);

	mmu_interval_set_seq(notifier, seq);
	if (!keeps_pages(range->event) && !xchg(&tracker->is_disturbed, true))
		atomic_inc(tracker->disturbed_regions);
	return true;
}

static const struct mmu_interval_notifier_ops tracker_ops = {
	.invalidate = disturb,
};

/* A thread can give up a protection key's rights without telling the kernel. */
static bool stays_readable(unsigned long start, unsigned long end)
{
	struct vm_area_struct *vma;

	if (mmap_read_lock_killable(current->mm))
		return false;
	for (; start < end; start = vma->vm_end) {
		vma = find_vma(current->mm, start);
		if (!vma || vma->vm_start > start || !(vma->vm_flags & VM_READ) || vma_pkey(vma))
			break;
	}
	mmap_read_unlock(current->mm);
	return start >= end;
}

static void tracker_destroy(struct rl_tracker *tracker)
{
	mmu_interval_notifier_remove(&tracker->notifier);
	if (tracker->is_disturbed)
		atomic_dec(tracker->disturbed_regions);
	kfree(tracker);
}

/**
 * rl_mr_track() - start to track a region, which is taken to be intact
 * @mr: a program's region, which the caller keeps alive
 *
 * A program that asks too late only misleads its own checker.
 *
 * Context: the program's task. May sleep.
 * Return: false on failure, or unless this is untracked, pinned memory that the caller can read.
 */
bool rl_mr_track(struct rl_mr *mr)
{
	struct rl_dev *dev = to_rl_dev(mr->ibmr.device);
	struct rl_tracker *tracker;

	if (!mr->umem || !rl_mr_is_callers(mr) || READ_ONCE(mr->tracker))
		return false;
	tracker = kzalloc(sizeof(*tracker), GFP_KERNEL_ACCOUNT);
	if (!tracker)
		return false;
	tracker->disturbed_regions = (atomic_t *)&dev->faults.status->disturbed_regions;
	if (mmu_interval_notifier_insert(&tracker->notifier, current->mm, mr->umem->address,
					 mr->umem->length, &tracker_ops)) {
		kfree(tracker);
		return false;
	}
	/* The notifier is linked only once any invalidation that is under way has ended. */
	mmu_interval_read_begin(&tracker->notifier);
	/* From here on it is told of any change, so this cannot miss an mprotect(). */
	if (stays_readable(mr->umem->address, mr->umem->address + mr->umem->length) &&
	    !cmpxchg(&mr->tracker, NULL, tracker))
		return true;
	tracker_destroy(tracker);
	return false;
}

/* Nothing uses the region any more. This may sleep. */
void rl_mr_untrack(struct rl_mr *mr)
{
	if (mr->tracker)
		tracker_destroy(mr->tracker);
}

/* Whether the caller is known to have all of the region's pages where it registered them. */
bool rl_mr_is_intact(const struct rl_mr *mr)
{
	const struct rl_tracker *tracker = READ_ONCE(mr->tracker);

	return tracker && tracker->notifier.mm == current->mm && !READ_ONCE(tracker->is_disturbed);
}
