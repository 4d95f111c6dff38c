/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The names of the numbers that the module and the verbs use. */
#ifndef VOCABULARY_H
#define VOCABULARY_H

#include "rxe_like_opcode.h"
#include "util/lookup.h"

extern const struct names access_names;		/* by bit number */
extern const struct names action_names;
extern const struct names argument_names;
extern const struct names batch_names, shortcut_names;
extern const struct names direction_names;
extern const struct names event_names;
extern const struct names limit_names;
extern const struct names loopback_names;
extern const struct names opcode_names;
extern const struct names port_names;
extern const struct names qp_attr_names;	/* by bit number */
extern const struct names qp_state_names;
extern const struct names qp_type_names;
extern const struct names status_names;
extern const struct names verb_names;
extern const struct names wr_opcode_names;

/* Returns the enum rxe_like_op of a value of wr_opcode_names. */

#endif
