// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "compat.h"
#include "core/work.h"

struct workqueue_struct *rl_urgent_wq;
struct workqueue_struct *rl_bulk_wq;

int rl_work_init(void)
{
	/* Storage consumers need it to make progress while memory is reclaimed. */
	rl_urgent_wq = alloc_workqueue("rxe_like_urgent", WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM,
				       WQ_MAX_ACTIVE);
	if (!rl_urgent_wq)
		return -ENOMEM;
	rl_bulk_wq = alloc_workqueue("rxe_like", WQ_PERCPU, WQ_MAX_ACTIVE);
	if (!rl_bulk_wq) {
		destroy_workqueue(rl_urgent_wq);
		return -ENOMEM;
	}
	return 0;
}

void rl_work_exit(void)
{
	destroy_workqueue(rl_bulk_wq);
	destroy_workqueue(rl_urgent_wq);
}
