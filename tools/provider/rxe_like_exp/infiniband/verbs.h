/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The system's <infiniband/verbs.h>, followed by the experimental verbs, as in MLNX_OFED 4. */
#pragma GCC system_header

#include_next <infiniband/verbs.h>
#include "verbs_exp.h"
