// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like stack: where the threads of a process are. rxe-like run uses it in its guest. */
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "host/frames.h"
#include "host/unwind.h"
#include "util/number.h"
#include "util/print.h"

static void print_process(struct json_object *process)
{
	struct json_object *thread, *frame;

	for_each_item(thread, json_object_object_get(process, "threads")) {
		printf("%s: pid %s thread %s", get_text(thread, "comm"), get_text(process, "pid"),
		       get_text(thread, "tid"));
		if (get_text(process, "signal"))
			printf(": %s", strsignal(get_number(process, "signal")));
		putchar('\n');
		for_each_item(frame, json_object_object_get(thread, "stack"))
			printf("    %s\n", frame_text(frame));
	}
}

static int stack(struct args *args)
{
	const char *word = args_word(args);
	bool crashed = word && !strcasecmp(word, "core");
	int status = EXIT_SUCCESS;

	if (crashed) {
		word = args_word(args);
		args_end(args);
	}
	if (!word)
		errx(EXIT_USAGE, "name a process by its ID");
	for (; word; word = args_word(args)) {
		pid_t pid = parse_number("PID", word, 1, INT_MAX);
		struct json_object *process = crashed ? unwind_crash(pid, stdin) :
						       unwind_process(pid);

		if (process) {
			print_one(process, print_process);
			fflush(stdout);
		} else {
			warnx(crashed ? "no core file of %d comes in" : "cannot trace process %d",
			      pid);
			status = EXIT_FAILURE;
		}
	}
	return status;
}

const struct command stack_command = {
	.summary = "print where the threads of a process are",
	.help =
	"Usage: rxe-like stack PID...\n"
	"       rxe-like stack core PID <CORE\n"
	"\n"
	"Prints the stack of every thread, with functions, files and lines. The second\n"
	"form is for a handler in core_pattern, and prints the thread that has crashed.\n"
	"\n"
	"Examples:\n"
	"  rxe-like stack $(pidof my_server)\n",
	.run = stack,
};
