// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Lets an emulated x86 guest with parallel CPUs survive patching its own text.
 *
 * Linux patches by way of a breakpoint. If another CPU is translating that code just as the
 * breakpoint is removed, QEMU keeps the translation, and the guest dies with "Oops: int3". Any
 * store to the code discards the translation, so this makes one and runs the instruction again.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/special_insns.h>
#include <asm/text-patching.h>

static unsigned int recoveries;
module_param(recoveries, uint, 0444);
MODULE_PARM_DESC(recoveries, "How many stale breakpoints were met");

/* The kernel's own write_cr0() refuses to lift write protection. Interrupts are off. */
static void rewrite_byte(u8 *text)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*text) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "memory", "cc");
}

static int retry_instruction(struct notifier_block *block, unsigned long event, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *text;

	if (event != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	text = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*text) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	rewrite_byte(text);
	regs->ip -= INT3_INSN_SIZE;
	recoveries++;
	return NOTIFY_STOP;
}

static struct notifier_block int3_notifier = { .notifier_call = retry_instruction };

static int __init stale_int3_init(void)
{
	return register_die_notifier(&int3_notifier);
}
module_init(stale_int3_init);

static void __exit stale_int3_exit(void)
{
	unregister_die_notifier(&int3_notifier);
}
module_exit(stale_int3_exit);

MODULE_DESCRIPTION("Recovery from QEMU's stale breakpoints, for rxe_like's selftests");
MODULE_LICENSE("Dual BSD/GPL");
