/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The verbs that create, change and destroy QPs, SRQs and CQs. */
#ifndef CHECKER_QUEUE_VERBS_H
#define CHECKER_QUEUE_VERBS_H

#include "queue.h"

void queue_verbs_wrap(struct provider_ops *ops);

/* Under the checker's lock. These do nothing to other objects. */
void queues_stop(struct object *object, const struct site *site);
void queues_finish(struct object *object);

#endif
