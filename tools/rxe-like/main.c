// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds the subcommand that the user named, and runs it. */
#include <err.h>
#include <libgen.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cmd/command.h"
#include "trial/trial.h"
#include "util/print.h"

/* These are separate programs, such as rxe-like-run, which read their own arguments. */
static const struct command run_command = {
	.summary = "run a program in a guest that has two connected devices",
};

static const struct command explore_command = {
	.summary = "fail each of a program's calls in turn, and find its faulty error paths",
};

static const struct command on_command = {
	.summary = "run a command on another host of 'rxe-like run --hosts'",
};

static const struct {
	const char *name;
	const struct command *command;
} commands[] = {
	{ "up", &up_command },
	{ "down", &down_command },
	{ "show", &show_command },
	{ "top", &top_command },
	{ "watch", &watch_command },
	{ "doctor", &doctor_command },
	{ "check", &check_command },
	{ "stack", &stack_command },
	{ "fault", &fault_command },
	{ "why", &why_command },
	{ "reason", &reason_command },
	{ "set", &set_command },
	{ "profile", &profile_command },
	{ "names", &names_command },
	{ "run", &run_command },
	{ "explore", &explore_command },
	{ "on", &on_command },
};

const struct names command_names = { NAMES("command", commands) };

static void print_help(FILE *out)
{
	fputs("Usage: rxe-like COMMAND [ARGUMENTS] [--json] [--help]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].command->summary);
	fputs("\n"
	      "Examples:\n"
	      "  rxe-like up\n"
	      "  rxe-like fault add rl0 drop --every 50\n"
	      "  rxe-like why rl0\n"
	      "  rxe-like set rl0 profile e810\n"
	      "\n"
	      "Exit status: 0 done, 1 failed, 2 bad usage, 3 not found, 4 not permitted.\n", out);
}

/* Runs rxe-like-NAME, which is installed beside this program, with argv[1] onwards. */
__attribute__((noreturn))
static void exec_program(const char *name, char **argv)
{
	char *self = realpath("/proc/self/exe", NULL);

	if (!self)
		err(EXIT_FAILURE, "cannot find rxe-like-%s", name);
	argv[0] = format("%s/rxe-like-%s", dirname(self), name);
	execv(argv[0], argv);
	err(EXIT_FAILURE, "cannot run %s", argv[0]);
}

int main(int argc, char **argv)
{
	int first = argc > 1 ? name_find(&command_names, argv[1]) : -1;
	const struct command *command;
	struct args args;
	const char *word;

	/* Names are printed as UTF-8 in any locale, so that JSON has one spelling of each. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (argc > 1 && !strcmp(argv[1], "trial"))
		return trial_main(argv + 2);
	if (first >= 0 && commands[first].command->main)
		return commands[first].command->main(argv + 2);
	if (first >= 0 && !commands[first].command->run)
		exec_program(commands[first].name, argv + 1);
	args_split(&args, argv + 1);
	word = args_word(&args);
	if (word && !strcasecmp(word, "help")) {
		args.value[OPT_HELP] = "";
		word = args_word(&args);
	}
	if (!word) {
		args_check(&args, "rxe-like", 0, 0);
		print_help(args.value[OPT_HELP] ? stdout : stderr);
		return args.value[OPT_HELP] ? EXIT_SUCCESS : EXIT_USAGE;
	}
	command = commands[name_parse(&command_names, word)].command;
	if (!command->run && !(command->help && args.value[OPT_HELP]))
		errx(EXIT_USAGE, "'%s' must come first; try 'rxe-like %s --help'", word, word);
	if (args.value[OPT_HELP]) {
		fputs(command->help, stdout);
		return EXIT_SUCCESS;
	}
	args_check(&args, word, command->options, 0);
	if (args.value[OPT_JSON])
		print_as_json();
	return command->run(&args);
}
