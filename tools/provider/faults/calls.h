/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The functions of libibverbs and librdmacm that reach no provider. */
#ifndef FAULTS_CALLS_H
#define FAULTS_CALLS_H

#include <stdint.h>

void calls_intercept(uint64_t failing_verbs);

#endif /* FAULTS_CALLS_H */
