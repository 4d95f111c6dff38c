// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Measures the longest stretch for which the driver keeps bottom halves or interrupts off.
 *
 * A timer interrupt samples the CPU. The time since the last sample counts if bottom halves are
 * off and the driver is on the stack, or if the interrupt is late and the driver has just let it
 * in. Each sample also schedules a tasklet, which ends the stretch as soon as it can run. So what
 * the rest of the kernel does with interrupts off is left out.
 *
 * Write 0 to longest_ns to start afresh. Write "bh" or "irq" to stall, and this module takes the
 * driver's place and keeps those off for STALL_US, to show that the probe notices.
 */
#include <asm/irq_regs.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <rdma/ib_verbs.h>

#ifndef HAVE_HRTIMER_SETUP
static void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*fn)(struct hrtimer *),
			  clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#define PERIOD_NS	(50 * NSEC_PER_USEC)
#define STALL_US	1000
#define MAX_FRAMES	48
/* The function that turns interrupts on, and its caller. */
#define UNLOCK_FRAMES	2

static unsigned long longest_ns, stretch_ns;
module_param(longest_ns, ulong, 0644);

static struct module *driver;
static struct hrtimer timer;
static ktime_t last_sample;

static void end_stretch(struct tasklet_struct *unused)
{
	WRITE_ONCE(stretch_ns, 0);
}

static DECLARE_TASKLET(tasklet, end_stretch);

/* Is the driver among the innermost @depth frames of the code that was interrupted? */
static bool driver_is_on_stack(unsigned int depth)
{
	unsigned long frames[MAX_FRAMES], interrupted = instruction_pointer(get_irq_regs());
	unsigned int count = stack_trace_save(frames, MAX_FRAMES, 0), i = 0;

	while (i < count && frames[i] != interrupted)
		i++;
	for (; i < count && depth; i++, depth--)
		if (within_module(frames[i], driver))
			return true;
	return false;
}

static enum hrtimer_restart sample(struct hrtimer *unused)
{
	unsigned long elapsed = ktime_sub(ktime_get(), last_sample);

	if (driver && (softirq_count() || elapsed > 2 * PERIOD_NS) &&
	    driver_is_on_stack(softirq_count() ? MAX_FRAMES : UNLOCK_FRAMES)) {
		stretch_ns += elapsed;
		longest_ns = max(longest_ns, stretch_ns);
	}
	tasklet_schedule(&tasklet);
	/* Walking the stack is no part of any stretch. */
	last_sample = ktime_get();
	hrtimer_set_expires(&timer, last_sample + PERIOD_NS);
	return HRTIMER_RESTART;
}

static int stall(const char *what, const struct kernel_param *unused)
{
	static DEFINE_SPINLOCK(lock);

	driver = THIS_MODULE;
	if (sysfs_streq(what, "irq")) {
		spin_lock_irq(&lock);
		udelay(STALL_US);
		spin_unlock_irq(&lock);
	} else {
		spin_lock_bh(&lock);
		udelay(STALL_US);
		spin_unlock_bh(&lock);
	}
	return 0;
}

module_param_call(stall, stall, NULL, NULL, 0200);

static int note_driver(struct ib_device *device)
{
	driver = device->ops.owner;
	return 0;
}

static struct ib_client client = { .name = KBUILD_MODNAME, .add = note_driver };

static int __init latency_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	last_sample = ktime_get();
	hrtimer_setup(&timer, sample, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&timer, PERIOD_NS, HRTIMER_MODE_REL_HARD);
	return 0;
}

static void __exit latency_exit(void)
{
	hrtimer_cancel(&timer);
	tasklet_kill(&tasklet);
	ib_unregister_client(&client);
}

module_init(latency_init);
module_exit(latency_exit);

MODULE_DESCRIPTION("Latency probe for the selftests of rxe_like");
MODULE_LICENSE("Dual BSD/GPL");
