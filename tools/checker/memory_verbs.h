/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The verbs that create, change and destroy PDs, regions, windows and AHs. */
#ifndef CHECKER_MEMORY_VERBS_H
#define CHECKER_MEMORY_VERBS_H

#include "region.h"

void memory_verbs_wrap(struct provider_ops *ops);
/* Under the checker's lock. The process has no more use of the region. */
void region_unmap(struct region *region);

#endif
