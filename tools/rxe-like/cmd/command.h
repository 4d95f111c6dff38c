/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The subcommands. main.c lists them, and each is defined in the file of its subject. */
#ifndef COMMAND_H
#define COMMAND_H

#include "util/args.h"
#include "util/lookup.h"

struct command {
	const char *summary;
	const char *help;
	unsigned int options;
	int (*run)(struct args *args);	/* returns the exit status */
	int (*main)(char **argv);	/* in place of run, to read its own arguments */
};

extern const struct command doctor_command, down_command, fault_command, names_command,
	profile_command, reason_command, set_command, show_command, top_command, up_command,
	watch_command, why_command;

extern const struct command check_command, stack_command;

extern const struct names command_names, operation_names, setting_names;

#endif
