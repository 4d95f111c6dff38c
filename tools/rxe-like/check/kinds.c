// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kinds of finding, as a table. */
#include "check/check.h"

#define KIND(constant, ...) { __VA_ARGS__ },

const struct kind finding_kinds[CHECK_KINDS] = {
#include "checker/kinds.def"
};

const struct names finding_names = { NAMES("finding", finding_kinds) };
