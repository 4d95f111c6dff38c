/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Lets others run while a program spins. The caller holds no lock. */
#ifndef SPIN_H
#define SPIN_H

void spin_after_poll(int polled);
void spin_after_work(void);

#endif /* SPIN_H */
