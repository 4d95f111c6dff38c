// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like check: runs a command with the provider's checker on, and follows its log. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/check.h"
#include "cmd/command.h"
#include "netlink/family.h"
#include "util/number.h"

#define INTERPOSER	"librxe_like_check.so"
#define READ_EVERY_MS	100

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NO_COMMAND = 127,
	EXIT_SIGNAL = 128,
};

struct output {
	const char *path;
	FILE *file;
};

static struct output json, sarif, trace;
static struct check_log *shared;
static char *link_path;

static void remove_link(void)
{
	unlink(link_path);
	rmdir(dirname(link_path));
}

/* LD_PRELOAD has no way to quote its separators. */
static const char *plain_name_for(const char *path)
{
	char *directory = format(P_tmpdir "/rxe-like-check.XXXXXX");

	if (!strpbrk(path, " :"))
		return path;
	link_path = format("%s/" INTERPOSER, mkdtemp(directory) ?: directory);
	atexit(remove_link);
	if (chmod(directory, 0755) || symlink(path, link_path))
		err(EXIT_FAILURE, "cannot create %s", link_path);
	return link_path;
}

/* It is in ../lib, as in build/, or else wherever the dynamic linker looks. */
static const char *find_interposer(void)
{
	char *self = realpath("/proc/self/exe", NULL);
	void *library = dlopen(format("%s/../lib/" INTERPOSER, dirname(self)), RTLD_LAZY) ?:
			dlopen(INTERPOSER, RTLD_LAZY);
	struct link_map *map;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		errx(EXIT_FAILURE, "cannot check: %s", dlerror());
	return plain_name_for(realpath(map->l_name, NULL) ?: map->l_name);
}

static void prepend_to(const char *variable, const char *value)
{
	const char *rest = getenv(variable);

	setenv(variable, rest ? format("%s:%s", value, rest) : value, true);
}

static pid_t start(char **command, const sigset_t *mask)
{
	pid_t pid;

	prepend_to("LD_PRELOAD", find_interposer());
	/* The interposer passes every call on, so AddressSanitizer need not come first. */
	prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
	/* Unlike posix_spawnp(), execvp() runs a script that has no "#!". */
	pid = fork();
	if (pid < 0)
		err(EXIT_CANNOT_RUN, "cannot run %s", command[0]);
	if (!pid) {
		int status;

		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);
		status = errno == ENOENT ? EXIT_NO_COMMAND : EXIT_CANNOT_RUN;
		warn("cannot run %s", command[0]);
		_exit(status);
	}
	return pid;
}

static void open_output(struct output *output)
{
	if (!output->path)
		return;
	output->file = fopen(output->path, "we");
	if (!output->file)
		err(EXIT_USAGE, "cannot write %s", output->path);
}

static bool close_output(struct output *output)
{
	if (!output->file || !(ferror(output->file) | fclose(output->file)))
		return true;
	warn("cannot write %s", output->path);
	return false;
}

static struct json_object *count_findings(void)
{
	places_count(shared);
	return findings_list();
}

/* A file is rewritten as findings come, in case this process is killed. A pipe gets the last. */
static void save(const struct output *output, struct json_object *(*convert)(struct json_object *),
		 bool last)
{
	struct json_object *findings, *content;

	if (!output->file || (ftruncate(fileno(output->file), 0) && !last))
		return;
	rewind(output->file);
	findings = count_findings();
	content = convert(findings);
	fprintf(output->file, "%s\n",
		json_object_to_json_string_ext(content, JSON_C_TO_STRING_NOSLASHESCAPE));
	fflush(output->file);
	json_object_put(content);
	json_object_put(findings);
}

static void save_findings(bool last)
{
	save(&json, json_object_get, last);
	save(&sarif, sarif_of, last);
}

/* This process adopts orphans, so that the module knows them for its descendants. */
static bool has_ended(pid_t command, int *status)
{
	pid_t pid;

	do {
		pid = waitpid(-1, status, WNOHANG);
	} while (pid > 0 && pid != command);
	return pid;
}

static void name_unchecked(void)
{
	struct json_object *process, *seen = json_object_new_object();

	/* Asking for the module would load it. */
	if (!exists("/sys/module/rxe_like") || !module_present())
		return;
	for_each_item(process, request_dump(RXE_LIKE_CMD_UNCHECKED_GET, NULL)) {
		const char *pid = get_text(process, "pid");

		if (!get_text(seen, pid))
			fprintf(stderr, "rxe-like check: %s (pid %s) used a device unchecked\n",
				get_text(process, "comm"), pid);
		put_text(seen, pid, "");
	}
}

/* Returns the command's exit status, as a shell would. */
static int run(char **command)
{
	static const int taken[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE };
	struct timespec pause = { 0, READ_EVERY_MS * NSEC_PER_MSEC };
	sigset_t signals, before;
	siginfo_t info;
	int status;
	pid_t pid;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&signals, taken[i]);
	sigprocmask(SIG_BLOCK, &signals, &before);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = start(command, &before);
	while (!has_ended(pid, &status)) {
		int number = sigtimedwait(&signals, &info, &pause);

		/* A terminal has signalled the command too. */
		if (number > 0 && number != SIGCHLD && number != SIGPIPE &&
		    info.si_code != SI_KERNEL)
			kill(pid, number);
		pause.tv_nsec = log_read(shared) ? 0 : READ_EVERY_MS * NSEC_PER_MSEC;
		if (places_judge(shared, false))
			save_findings(false);
	}
	__atomic_store_n(&shared->is_closed, true, __ATOMIC_RELAXED);
	log_read(shared);
	places_judge(shared, true);
	return WIFSIGNALED(status) ? EXIT_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Unlike other commands' options, these end at the first word. Returns the rest of @argv. */
static char **parse_options(char **argv, const char **seed)
{
	const char *suppress = NULL;
	const struct {
		const char *name;
		const char **value;
	} options[] = {
		{ "--json", &json.path }, { "--seed", seed }, { "--suppress", &suppress },
		{ "--sarif", &sarif.path }, { "--trace", &trace.path },
	};
	const struct names names = { NAMES("option", options) };

	while (*argv && **argv == '-') {
		char *value = *argv++, *name = strsep(&value, "=");
		const char **place;

		if (!strcmp(name, "--"))
			break;
		if (!strcasecmp(name, "--help") || !strcmp(name, "-h"))
			exit(fputs(check_command.help, stdout) < 0);
		place = options[name_parse(&names, name)].value;
		if (*place)
			errx(EXIT_USAGE, "%s is given twice", name);
		if (!value && (!*argv || !strcmp(*argv, "--")))
			errx(EXIT_USAGE, "%s needs a value", name);
		*place = value ?: *argv++;
		if (suppress)
			suppressions_read(suppress);
		suppress = NULL;
	}
	if (!*argv)
		errx(EXIT_USAGE, "missing the command to check; try --help");
	return argv;
}

static int check(char **argv)
{
	const char *seed = NULL;
	char **command = parse_options(argv, &seed);
	int status;

	shared = log_create();
	shared->seeded = !!seed;
	shared->seed = seed ? parse_number("--seed", trim(format("%s", seed)), 0, UINT64_MAX) : 0;
	open_output(&json);
	open_output(&sarif);
	open_output(&trace);
	shared->tracing = !!trace.file;
	if (trace.file)
		trace_begin(trace.file);
	/* A finding is written in one piece, so that the program's own output cannot split it. */
	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	save_findings(false);

	status = run(command);
	save_findings(true);
	trace_end();
	if (!close_output(&json) || !close_output(&sarif) || !close_output(&trace))
		status = status ?: EXIT_FAILURE;
	name_unchecked();
	if (shared->contexts)
		return findings_summarize(count_findings()) ? CHECK_STATUS : status;
	warnx("nothing was checked: no program opened a device with rxe_like's own provider");
	return status ?: EXIT_FAILURE;
}

const struct command check_command = {
	.summary = "run a program, and find the mistakes that a NIC punishes only sometimes",
	.help =
	"Usage: rxe-like check [OPTION...] [--] COMMAND [ARG...]\n"
	"\n"
	"Runs COMMAND and its children with a device that is as late as a NIC may be, and reports\n"
	"their misuse of verbs on standard error. 'rxe-like names finding' lists the kinds.\n"
	"\n"
	"  --json FILE       save the findings\n"
	"  --sarif FILE      save them for GitHub's code scanning\n"
	"  --suppress FILE   silence findings; each line is KIND FUNCTION; may be repeated\n"
	"  --seed N          also vary what is legal to vary\n"
	"  --trace FILE      write a timeline of all requests, for Perfetto\n"
	"\n"
	"The exit status is 66 after a finding, and otherwise COMMAND's. If no device was\n"
	"opened, it is not 0.\n"
	"\n"
	"Example:\n"
	"  rxe-like check --json findings.json -- make test\n",
	.main = check,
};
