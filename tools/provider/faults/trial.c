// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Counts the calls at each place, and asks "rxe-like trial" to fail the chosen one. A place is a
 * call and its stack. Its number depends only on the names of the files and the offsets in them.
 *
 * A guest's clock counts instructions, and a trial must equal the clean run up to its failure.
 * So until then no branch may depend on which call was chosen.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "faults/trial.h"
#include "faults/trial_format.h"
#include "stack.h"
#include "util.h"

#define FNV_BASIS	0xcbf29ce484222325
#define FNV_PRIME	0x100000001b3

static struct trial_log *shared;
static pid_t own_pid;		/* 0 until the log knows of this process */

static void forget_parent(void)
{
	own_pid = 0;
}

static void map_log(void)
{
	int error = errno, fd = open(TRIAL_LOG, O_RDWR | O_CLOEXEC);

	if (fd >= 0) {
		void *log = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		shared = log == MAP_FAILED ? NULL : log;
		pthread_atfork(NULL, NULL, forget_parent);
		close(fd);
	}
	errno = error;
}

/* Returns whether this process is in a trial. */
bool trial_join(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_log);
	return shared;
}

static struct trial_record *append(enum trial_record_type type, uint64_t place, uint64_t value,
				   const char *text, size_t length)
{
	return trial_append(shared, &(struct trial_record){
		.type = type, .pid = own_pid, .place = place, .value = value,
	}, text, length);
}

static void introduce(void)
{
	if (own_pid)
		return;
	own_pid = getpid();
	append(TRIAL_PROCESS, 0, 0, program_invocation_short_name,
	       strlen(program_invocation_short_name));
}

static uint64_t hash(uint64_t sum, const char *text)
{
	while (*text)
		sum = (sum ^ (unsigned char)*text++) * FNV_PRIME;
	return sum;
}

static void hash_frame(const char *path, uintptr_t offset, void *data)
{
	uint64_t *sum = data;

	*sum = (hash(*sum, basename(path)) ^ offset) * FNV_PRIME;
}

static uint64_t place_id(const char *call, struct call_stack *stack)
{
	uint64_t sum = FNV_BASIS;

	if (!stack->user[STACK_FOR_FAULTS]) {
		stack_each_frame(stack, hash_frame, &sum);
		stack->user[STACK_FOR_FAULTS] = (void *)(uintptr_t)sum;
	}
	return hash((uintptr_t)stack->user[STACK_FOR_FAULTS], call);
}

static void print_frame(const char *path, uintptr_t offset, void *out)
{
	fprintf(out, "%c%" PRIxPTR " %s", 0, offset, path);
}

static struct trial_record *add_place(uint64_t id, const char *call, const struct call_stack *stack)
{
	struct trial_record *place;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fputs(call, out);
	stack_each_frame(stack, print_frame, out);
	fclose(out);
	place = append(TRIAL_PLACE, id, 0, text, size);
	free(text);
	return place;
}

/* Returns NULL if there is no room. A record that loses the race for its slot stays unused. */
static struct trial_record *place_here(const char *call)
{
	struct call_stack *stack = stack_here();
	uint64_t id;

	if (!stack)
		return NULL;
	introduce();
	id = place_id(call, stack);
	for (uint64_t probe = 0; probe < TRIAL_MAX_PLACES; probe++) {
		uint32_t *slot = &shared->slots[(id + probe) % TRIAL_MAX_PLACES];
		uint32_t taken = load_acquire(slot);
		struct trial_record *place;

		if (!taken) {
			place = add_place(id, call, stack);
			if (!place ||
			    __atomic_compare_exchange_n(slot, &taken,
							(char *)place - shared->records + 1, false,
							__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
				return place;
		}
		place = (struct trial_record *)(shared->records + taken - 1);
		if (place->place == id)
			return place;
	}
	return NULL;
}

/* "rxe-like explore --gdb" stops here. */
static __attribute__((noinline)) int failure_is_injected(int error)
{
	asm volatile("" : "+r"(error));
	return error;
}

/* The supervisor has the privilege to make the device fail, which this process may lack. */
static int ask_supervisor(struct ibv_context *ibctx, uint32_t qpn)
{
	struct sockaddr_un address = { AF_UNIX, TRIAL_SOCKET };
	struct trial_question question = { .next = (uintptr_t)failure_is_injected, .qpn = qpn };
	int fd, cancel_state, error = 0;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	snprintf(question.device, sizeof(question.device), "%s", ibctx ? ibctx->device->name : "");
	if (connect(fd, (void *)&address, sizeof(address)) ||
	    send(fd, &question, sizeof(question), MSG_NOSIGNAL) < 0 ||
	    TEMP_FAILURE_RETRY(recv(fd, &error, sizeof(error), 0)) < 0)
		perror("rxe-like explore: cannot ask for a failure");
	close(fd);
	pthread_setcancelstate(cancel_state, NULL);
	return error;
}

/* Returns the error with which the program's @call fails, or 0. @ibctx may be NULL, and @qpn 0. */
int trial_reach(const char *call, struct ibv_context *ibctx, uint32_t qpn)
{
	struct trial_record *place;
	uint64_t differences;
	int error = errno;

	place = shared ? place_here(call) : NULL;
	errno = error;
	if (!place)
		return 0;
	differences = (place->place ^ shared->place) |
		      (__atomic_add_fetch(&place->value, 1, __ATOMIC_RELAXED) ^ shared->occurrence);
	/* This keeps the compiler from testing the two apart. */
	asm("" : "+r"(differences));
	return differences ? 0 : failure_is_injected(ask_supervisor(ibctx, qpn));
}

void trial_note_created(const char *call, const void *object)
{
	struct trial_record *place = shared && object ? place_here(call) : NULL;

	if (place)
		append(TRIAL_CREATED, place->place, (uintptr_t)object, "", 0);
}

void trial_note_destroyed(const void *object)
{
	if (shared && own_pid)
		append(TRIAL_DESTROYED, 0, (uintptr_t)object, "", 0);
}

void trial_note_timeout(uint64_t ns)
{
	static uint64_t longest;

	if (shared && ns > longest) {
		longest = ns;
		append(TRIAL_TIMEOUT, 0, ns, "", 0);
	}
}
