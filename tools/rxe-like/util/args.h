/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line, split into words and options. */
#ifndef ARGS_H
#define ARGS_H

#include "util/lookup.h"

#define MAX_QPN 0xffffff

enum option {
	OPT_HELP,
	OPT_JSON,
	OPT_FOLLOW,
	OPT_CHANGES,
	OPT_EXECUTED,
	/* Those above are flags, and those below take a value. */
	OPT_QP,
	OPT_CQ,
	OPT_PID,
	OPT_DIRECTION,
	OPT_OPCODE,
	OPT_ADDRESS,
	OPT_WR_ID,
	OPT_AFTER,
	OPT_COUNT,
	OPT_EVERY,
	OPT_PROBABILITY,
	OPT_SEED,
	OPT_DELAY,
	OPT_STATUS,
	OPT_VERB,
	OPT_ERRNO,
	OPT_SINCE,
	OPT_INTERVAL,
	OPT_NAME,
	OPT_END
};

#define OPT(name) BIT(OPT_##name)

struct args {
	char **words;			/* the words not yet taken, ending with NULL */
	const char *value[OPT_END];	/* NULL if not given, "" for a flag */
	const char *unknown;		/* the first option that no command has */
};

extern const struct names flag_names;

void args_split(struct args *args, char **argv);
char *args_word(struct args *args);
void args_end(const struct args *args);
void args_check(const struct args *args, const char *who, unsigned int allowed,
		unsigned int needed);
const char *option_name(enum option option);
uint64_t args_number(const struct args *args, enum option option, uint64_t min, uint64_t max);

#endif
