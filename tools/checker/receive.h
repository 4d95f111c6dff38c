/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Receives. They are posted as they are, since a message may come at any time. */
#ifndef CHECKER_RECEIVE_H
#define CHECKER_RECEIVE_H

#include "request.h"

void receives_wrap(struct provider_ops *ops);

#endif
