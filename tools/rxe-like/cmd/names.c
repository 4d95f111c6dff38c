// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like names: lists the valid choices, for people and for shell completion. */
#include <stdio.h>
#include <stdlib.h>

#include "check/check.h"
#include "cmd/command.h"
#include "cmd/profile.h"
#include "explain/reasons.h"
#include "util/print.h"
#include "util/vocabulary.h"

static const struct {
	const char *name;
	const struct names *names;
} kinds[] = {
	{ "action", &action_names },
	{ "batch", &batch_names },
	{ "shortcut", &shortcut_names },
	{ "command", &command_names },
	{ "direction", &direction_names },
	{ "event", &event_names },
	{ "finding", &finding_names },
	{ "flag", &flag_names },
	{ "loopback", &loopback_names },
	{ "opcode", &opcode_names },
	{ "operation", &operation_names },
	{ "profile", &profile_names },
	{ "reason", &reason_names },
	{ "setting", &setting_names },
	{ "status", &status_names },
	{ "verb", &verb_names },
	{ "wr_opcode", &wr_opcode_names },
};

static void print_name(struct json_object *name)
{
	puts(json_object_get_string(name));
}

static int list(struct args *args)
{
	static const struct names kind_names = { NAMES("kind", kinds) };
	const struct names *names = &kind_names;
	struct json_object *all = json_object_new_array();
	const char *kind = args_word(args);

	args_end(args);
	if (kind)
		names = kinds[name_parse(&kind_names, kind)].names;
	for (size_t value = 0; value < names->count; value++)
		if (name_of(names, value))
			json_object_array_add(all, json_object_new_string(name_of(names, value)));
	print_all(all, print_name);
	return EXIT_SUCCESS;
}

const struct command names_command = {
	.summary = "list the valid statuses, verbs, events and other names",
	.help =
	"Usage: rxe-like names [KIND]\n"
	"\n"
	"Lists the names of one kind, or the kinds. Names are accepted in any letter case,\n"
	"and as the headers spell them (IBV_WC_REM_ACCESS_ERR, ibv_create_cq).\n"
	"\n"
	"Example:\n"
	"  rxe-like names status\n",
	.run = list,
};
