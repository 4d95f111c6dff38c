/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The processes that have lately opened a device without "rxe-like check" at work in them. */
#ifndef RL_CORE_UNCHECKED_H
#define RL_CORE_UNCHECKED_H

#include "core/owner.h"

#define RL_UNCHECKED_KEPT 256

void rl_unchecked_add(void);
bool rl_unchecked_get(unsigned int index, struct rl_owner *opener);
void rl_unchecked_exit(void);

#endif
