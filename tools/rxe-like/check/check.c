// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like check: runs a command with the provider's checker on, and follows its log. */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/check.h"
#include "cmd/command.h"
#include "util/number.h"

#define INTERPOSER	"librxe_like_check.so"
#define READ_EVERY_MS	100
#define MAX_RECORD	(1 << 17)

enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NO_COMMAND = 127,
	EXIT_SIGNAL = 128,
};

struct output {
	const char *path;
	FILE *file;
};

static struct output json, trace;
static char *directory, *log_path, *link_path;
static struct check_head *head;
static FILE *log_file;

static void remove_files(void)
{
	unlink(log_path);
	unlink(link_path);
	rmdir(directory);
}

static void create_log(void)
{
	char *template = format("%s/rxe-like-check.XXXXXX", getenv("TMPDIR") ?: P_tmpdir);

	directory = mkdtemp(template) ? realpath(template, NULL) : NULL;
	if (!directory)
		err(EXIT_FAILURE, "cannot create a directory in %s", dirname(template));
	log_path = format("%s/log", directory);
	link_path = format("%s/" INTERPOSER, directory);
	atexit(remove_files);
	log_file = fopen(log_path, "w+e");
	if (!log_file || ftruncate(fileno(log_file), sizeof(*head)))
		err(EXIT_FAILURE, "cannot create %s", log_path);
	head = mmap(NULL, sizeof(*head), PROT_READ | PROT_WRITE, MAP_SHARED, fileno(log_file), 0);
	if (head == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %s", log_path);
	head->version = CHECK_VERSION;
}

/* It is in ../lib, as in build/, or else wherever the dynamic linker looks. */
static const char *find_interposer(void)
{
	char *self = realpath("/proc/self/exe", NULL);
	void *library = dlopen(format("%s/../lib/" INTERPOSER, dirname(self)), RTLD_LAZY) ?:
			dlopen(INTERPOSER, RTLD_LAZY);
	struct link_map *map;
	char *path;

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		errx(EXIT_FAILURE, "cannot check: %s", dlerror());
	path = realpath(map->l_name, NULL) ?: map->l_name;
	/* LD_PRELOAD has no way to quote its separators. */
	return strpbrk(path, " :") && !symlink(path, link_path) ? link_path : path;
}

static void prepend_to(const char *variable, const char *value)
{
	const char *rest = getenv(variable);

	setenv(variable, rest ? format("%s:%s", value, rest) : value, true);
}

static pid_t start(char **command, const sigset_t *mask)
{
	pid_t pid;

	setenv(CHECK_VARIABLE, log_path, true);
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

/* Returns whether it was a finding. A checked program may have overwritten anything. */
static bool take_record(const struct check_record *record, const void *data)
{
	const struct check_finding *finding = data;
	size_t size = record->size;
	const uint32_t *id = data;

	if (record->type == CHECK_PROCESS) {
		process_add(record->pid, data);
		trace_process(record, data);
	} else if (record->type == CHECK_STACK && size >= sizeof(uint32_t)) {
		stack_add(*id, (const char *)(id + 1), size - sizeof(*id));
	} else if (record->type == CHECK_FINDING && size == sizeof(*finding) &&
		   finding->kind < CHECK_KINDS) {
		trace_finding(record, finding_add(finding, record->pid));
	} else if (record->type >= CHECK_POSTED && size == sizeof(struct check_work)) {
		trace_work(record, data);
	} else {
		errx(EXIT_FAILURE, "the program has damaged the checker's log");
	}
	return record->type == CHECK_FINDING;
}

/* Takes the records that are whole by now. Returns whether there was a finding among them. */
static bool read_log(void)
{
	static union {
		struct check_finding aligned;
		char bytes[MAX_RECORD + 1];
	} data;
	static off_t position = sizeof(*head);
	struct check_record record;
	struct stat log;
	bool found = false;

	fstat(fileno(log_file), &log);
	fseeko(log_file, position, SEEK_SET);
	while (position < log.st_size && fread(&record, sizeof(record), 1, log_file) &&
	       record.size <= MAX_RECORD && fread(&data, record.size, 1, log_file)) {
		data.bytes[record.size] = '\0';
		found |= take_record(&record, &data);
		position += sizeof(record) + record.size;
	}
	return found;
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

/* A file is rewritten as findings come, in case this process is killed. A pipe gets the last. */
static void save_findings(bool last)
{
	struct json_object *findings;

	if (!json.file || (ftruncate(fileno(json.file), 0) && !last))
		return;
	rewind(json.file);
	findings = findings_count(head);
	fprintf(json.file, "%s\n",
		json_object_to_json_string_ext(findings, JSON_C_TO_STRING_NOSLASHESCAPE));
	fflush(json.file);
	json_object_put(findings);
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
	pid = start(command, &before);
	while (!waitpid(pid, &status, WNOHANG)) {
		int number = sigtimedwait(&signals, &info, &pause);

		/* A terminal has signalled the command too. */
		if (number > 0 && number != SIGCHLD && number != SIGPIPE &&
		    info.si_code != SI_KERNEL)
			kill(pid, number);
		if (read_log())
			save_findings(false);
	}
	read_log();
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
		{ "--trace", &trace.path },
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

	create_log();
	head->seeded = !!seed;
	head->seed = seed ? parse_number("--seed", trim(format("%s", seed)), 0, UINT64_MAX) : 0;
	open_output(&json);
	open_output(&trace);
	head->tracing = !!trace.file;
	if (trace.file)
		trace_begin(trace.file);
	/* A finding is written in one piece, so that the program's own output cannot split it. */
	setvbuf(stderr, NULL, _IOFBF, BUFSIZ);
	save_findings(false);

	status = run(command);
	save_findings(true);
	trace_end();
	if (!close_output(&json) || !close_output(&trace))
		status = status ?: EXIT_FAILURE;
	if (head->contexts)
		return findings_summarize(findings_count(head)) ? CHECK_STATUS : status;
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
	"  --suppress FILE   silence findings; each line is KIND FUNCTION\n"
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
