/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Finds connection requests that could come before their listener. Not under the checker's lock. */
#ifndef CHECKER_LISTENER_H
#define CHECKER_LISTENER_H

#include <linux/types.h>

/* These two enclose rdma_listen(). */
void listener_begin(__be16 port);
void listener_end(__be16 port);
/* rdma_connect() is about to be called. */
void listener_await(__be16 port);

#endif
