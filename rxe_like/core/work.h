/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The workqueues. Both are bound, so that a QP's packets keep leaving from one CPU. */
#ifndef RL_CORE_WORK_H
#define RL_CORE_WORK_H

#include <linux/workqueue.h>

/* Kernel consumers, which wait on it for every post, and events. */
extern struct workqueue_struct *rl_urgent_wq;
/* What programs' doorbells leave undone. It competes with them on equal terms. */
extern struct workqueue_struct *rl_bulk_wq;

int rl_work_init(void);
void rl_work_exit(void);

#endif /* RL_CORE_WORK_H */
