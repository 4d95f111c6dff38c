// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * rxe-like trial              In a guest: wait at the checkpoint, carry out a plan, send the log.
 * rxe-like trial crash PID    For core_pattern: add a crash to that log.
 * rxe-like trial frames       On the host: turn each "OFFSET FILE" and NUL of the input into JSON.
 *
 * Up to its failure a trial must equal the clean run, instruction for instruction. So until then
 * no timer is set, and no branch is taken, that depends on the plan.
 */
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/frames.h"
#include "host/unwind.h"
#include "trial/trial.h"

#define OURS		"/run/guest"
#define FINDINGS	OURS "/findings"
#define CGROUPS		OURS "/cgroups"
#define MAX_HELD	64
#define TICK_MS		250
/* A command that spins gets 2 ms in 256, and the rest is skipped. It gets SPIN_NS in all. */
#define SPINNERS_SHARE	"2000 256000"
#define SPIN_NS		(5ULL * NSEC_PER_SEC)
/* Processes that keep the CPU busier than this will not settle, and are slow to wait for. */
#define SETTLE_BUSY_NS	(NSEC_PER_SEC / 2)
/* A handler may take this much to report a crash. Valkey's tests all of its memory. */
#define LAST_WORDS_NS	(60ULL * NSEC_PER_SEC)

struct clocks {
	uint64_t total_ns, busy_ns;
};

enum { EXITS, FAILURE, KILLS, SOURCES };

static struct pollfd sources[SOURCES];
static FILE *faults;
static struct plan plan;
static bool has_failed;
static struct clocks failed_at;		/* and later by the time that was spent settling */
static uint64_t settled_at_ns;
static struct held_kill held[MAX_HELD];
static size_t held_count;

static struct clocks since(struct clocks start)
{
	FILE *uptime = fopen("/proc/uptime", "re");
	double total, idle;
	struct clocks now;

	if (!uptime || fscanf(uptime, "%lf %lf", &total, &idle) != 2)
		err(EXIT_FAILURE, "/proc/uptime");
	fclose(uptime);
	now = (struct clocks){ total * NSEC_PER_SEC, (total - idle) * NSEC_PER_SEC };
	/* The two figures are rounded apart. */
	return (struct clocks){
		now.total_ns - start.total_ns,
		now.busy_ns > start.busy_ns ? now.busy_ns - start.busy_ns : 0,
	};
}

static struct clocks read_clocks(void)
{
	return since((struct clocks){});
}

static pid_t start(char *const *argv)
{
	pid_t pid;

	errno = posix_spawn(&pid, argv[0], NULL, NULL, argv, environ);
	if (errno)
		err(EXIT_FAILURE, "cannot run %s", argv[0]);
	return pid;
}

/* Returns the command. */
static char **read_plan(void)
{
	FILE *file = fopen(OURS "/run/plan", "re");
	char **words = NULL;
	size_t count = 0;

	if (!file || !fread(&plan, sizeof(plan), 1, file))
		err(EXIT_FAILURE, "cannot read the plan");
	do {
		words = reallocarray(words, ++count, sizeof(*words));
		if (!words)
			err(EXIT_FAILURE, NULL);
		words[count - 1] = NULL;
	} while (getdelim(&words[count - 1], &(size_t){ 0 }, '\0', file) > 0);
	words[count - 1] = NULL;
	fclose(file);
	return words;
}

/* Whether a process has caught the signal of a crash, and has yet to die of it. */
static bool is_dying(struct clocks spent)
{
	static pid_t thread;

	while (!thread || !exists(format("/proc/%d/exe", thread))) {
		thread = faults_next(faults);
		if (!thread)
			return false;
	}
	return spent.busy_ns < LAST_WORDS_NS;
}

/* A negative @victim is a group. */
static bool reaches_user(pid_t victim)
{
	pid_t *users;

	for (size_t i = log_live_users(&users); i--;)
		if (users[i] == victim || getpgid(users[i]) == -victim)
			return true;
	return false;
}

/* Lets a kill() go on, unless it would cut short what follows from the failure. */
static void take_kill(void)
{
	struct held_kill kill;

	if (!kill_hold(sources[KILLS].fd, &kill))
		return;
	if (has_failed && plan.settle_ns && reaches_user(kill.victim) && held_count < MAX_HELD)
		held[held_count++] = kill;
	else
		kill_release(sources[KILLS].fd, &kill);
}

/*
 * A script usually kills its server as soon as its client has ended. What the failure does to the
 * server may come later, from a timer; and only a server that has had its time can be said to leak.
 */
static void settle(void)
{
	struct clocks start = read_clocks(), spent = {};
	pid_t *users;

	if (settled_at_ns && start.total_ns - settled_at_ns < NSEC_PER_SEC)
		return;
	while (log_live_users(&users)) {
		if (is_dying(spent) && spent.total_ns < plan.settle_ns + LAST_WORDS_NS) {
			set(CGROUPS "/trial/cpu.max", "max");
		} else if (spent.busy_ns >= SETTLE_BUSY_NS) {
			break;
		} else if (spent.total_ns >= plan.settle_ns) {
			log_add(TRIAL_SETTLED, 0, 0, "");
			break;
		}
		poll(sources, SOURCES, TICK_MS);
		exits_log(sources[EXITS].fd);
		if (sources[KILLS].revents)
			take_kill();
		spent = since(start);
	}
	failed_at.total_ns += spent.total_ns;
	failed_at.busy_ns += spent.busy_ns;
	settled_at_ns = start.total_ns + spent.total_ns;
}

static bool is_overdue(void)
{
	struct clocks spent = since(failed_at);
	static bool is_throttled;

	if (spent.total_ns <= plan.total_ns && spent.busy_ns > plan.busy_ns && is_dying(spent))
		return false;
	if (spent.busy_ns > plan.busy_ns && !is_throttled) {
		set(CGROUPS "/trial/cpu.max", SPINNERS_SHARE);
		is_throttled = true;
	}
	return spent.total_ns > plan.total_ns || spent.busy_ns > plan.busy_ns + SPIN_NS;
}

/* The plan's limits take the place of --timeout. */
static void start_limits(void)
{
	failed_at = read_clocks();
	has_failed = true;
	while (faults_next(faults))
		;
	set(OURS "/no-timeout", "");
}

/* Returns false if the command hangs. */
static bool supervise(pid_t command, int *status)
{
	while (!waitpid(command, status, WNOHANG)) {
		if (has_failed && is_overdue())
			return false;
		poll(sources, SOURCES, has_failed ? TICK_MS : -1);
		exits_log(sources[EXITS].fd);
		if (sources[FAILURE].revents) {
			failure_inject(sources[FAILURE].fd, &plan);
			start_limits();
		}
		if (sources[KILLS].revents)
			take_kill();
		if (held_count)
			settle();
		while (held_count)
			kill_release(sources[KILLS].fd, &held[--held_count]);
	}
	return true;
}

static void add_stacks(struct json_object *stacks, pid_t pid)
{
	struct json_object *process = unwind_process(pid);

	if (process)
		json_object_array_add(stacks, process);
}

/* Of the processes that use a device, or if none is left, of those that the command has started. */
static struct json_object *stacks_of_hang(pid_t command)
{
	struct json_object *stacks = json_object_new_array();
	glob_t all = {};
	pid_t *users;
	size_t count = log_live_users(&users);

	for (size_t i = 0; i < count; i++)
		add_stacks(stacks, users[i]);
	if (!count)
		glob("/proc/[0-9]*", 0, NULL, &all);
	for (size_t i = 0; i < all.gl_pathc; i++)
		if (atoi(basename(all.gl_pathv[i])) >= command)
			add_stacks(stacks, atoi(basename(all.gl_pathv[i])));
	return stacks;
}

static void catch_crashes(void)
{
	if (symlink(realpath("/proc/self/exe", NULL), OURS "/rxe-like") ||
	    !set("/proc/sys/kernel/core_pattern", "|" OURS "/rxe-like trial crash %P") ||
	    !set("/proc/sys/fs/suid_dumpable", "2"))
		err(EXIT_FAILURE, "cannot catch crashes");
}

/* A real-time task is exempt from the group's limit. Without a group, hangs only cost more. */
static void join_cgroup(void)
{
	mkdir(CGROUPS, 0755);
	if (!mount("cgroups", CGROUPS, "cgroup2", 0, NULL) &&
	    set(CGROUPS "/cgroup.subtree_control", "+cpu") && !mkdir(CGROUPS "/trial", 0755))
		set(CGROUPS "/trial/cgroup.procs", "0");
	sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 50 });
}

/* Every copy of the guest starts from the relay's checkpoint, so as much as can be comes first. */
static char **prepare(void)
{
	static char *const checkpoint[] = {
		OURS "/bin/relay", "checkpoint", OURS "/run/seed", NULL
	};
	struct trial_log *log;
	char **command;
	int status;

	/* This reads every provider from the host. With no log yet, it is no part of a trial. */
	ibv_get_device_list(NULL);
	log = log_map(true);
	catch_crashes();
	faults = faults_listen();
	mkdir(FINDINGS, 0);
	chmod(FINDINGS, 0777);
	sources[EXITS] = (struct pollfd){ exits_listen(), POLLIN };
	sources[FAILURE] = (struct pollfd){ failure_listen(), POLLIN };
	sources[KILLS] = (struct pollfd){ kills_listen(), POLLIN };
	join_cgroup();
	if (waitpid(start(checkpoint), &status, 0) < 0 || status)
		errx(EXIT_FAILURE, "cannot apply the seed");
	command = read_plan();
	log->place = plan.place;
	log->occurrence = plan.occurrence;
	return command;
}

static int run_trial(void)
{
	char **words = prepare();
	struct json_object *end = json_object_new_object();
	struct clocks began = read_clocks(), spent;
	pid_t command = start(words);
	int status = 0;
	bool ended;

	if (plan.from_start)
		start_limits();
	ended = supervise(command, &status);
	spent = since(began);
	exits_log(sources[EXITS].fd);
	set(CGROUPS "/trial/cpu.max", "max");
	if (!ended)
		json_object_object_add(end, "hung", stacks_of_hang(command));
	else if (has_failed && plan.settle_ns)
		settle();
	put_number(end, "total_ns", spent.total_ns);
	put_number(end, "busy_ns", spent.busy_ns);
	json_object_object_add(end, "findings", json_object_from_file(FINDINGS "/json"));
	log_add(TRIAL_ENDED, command, status, json_object_to_json_string(end));
	log_send(OURS "/run/outcome");
	return EXIT_SUCCESS;
}

/* This goes before all others, so that the trial does not end while the stack is being unwound. */
static int log_crash(pid_t pid)
{
	struct json_object *crash;

	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 60 });
	log_map(false);
	crash = unwind_crash(pid, stdin);
	if (!crash)
		return EXIT_FAILURE;
	log_add(TRIAL_CRASHED, pid, 0, json_object_to_json_string(crash));
	return EXIT_SUCCESS;
}

static int name_frames(void)
{
	char *line = NULL, *path;
	size_t room = 0;

	while (getdelim(&line, &room, '\0', stdin) > 0) {
		struct json_object *frames = json_object_new_array();
		uint64_t offset = strtoull(line, &path, 16);

		frames_add(frames, format("%s", path + !!*path), offset);
		puts(json_object_to_json_string(frames));
	}
	return EXIT_SUCCESS;
}

int trial_main(char **argv)
{
	if (argv[0] && argv[1] && !strcmp(argv[0], "crash"))
		return log_crash(atoi(argv[1]));
	if (argv[0] && !strcmp(argv[0], "frames"))
		return name_frames();
	if (argv[0] || !exists(OURS "/gate"))
		errx(EXIT_USAGE, "only 'rxe-like explore' runs trials");
	return run_trial();
}
