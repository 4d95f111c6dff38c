// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like watch: shows the writes and atomics that a device executes for its peers. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "util/print.h"

static const struct timespec interval = { .tv_nsec = 20 * NSEC_PER_MSEC };

static void print_access(struct json_object *access)
{
	if (get_text(access, "lost")) {
		printf("lost %s accesses here; select fewer with --address or --changes\n",
		       get_text(access, "lost"));
		return;
	}
	print_time(get_number(access, "time_ns"), "%T", 6);
	printf(" %s:", get_text(access, "wr_opcode"));
	json_object_object_del(access, "time_ns");
	print_pairs(access, "wr_opcode");
}

/* Prints what the watch holds, but no more than @left accesses. Returns how many are left. */
static uint64_t print_accesses(const char *device, uint64_t left)
{
	struct json_object *accesses = request_dump(RXE_LIKE_CMD_WATCH_GET, device);
	size_t count = json_object_array_length(accesses), shown;

	for (shown = 0; shown < count && left; shown++)
		left -= !get_text(json_object_array_get_idx(accesses, shown), "lost");
	json_object_array_del_idx(accesses, shown, count - shown);
	print_each(accesses, print_access);
	json_object_put(accesses);
	return left;
}

static int watch(struct args *args)
{
	uint64_t left = args_number(args, OPT_COUNT, 1, UINT64_MAX) ?: UINT64_MAX;
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_WATCH_START);
	const char *device = args_word(args);
	bool last = false;
	sigset_t endings;

	args_end(args);
	if (args->value[OPT_ADDRESS])
		attr_put_range(message, args->value[OPT_ADDRESS]);
	if (args->value[OPT_CHANGES])
		attr_put(message, RXE_LIKE_A_CHANGES, true);
	device = device_name(device);
	request_send(message, device);
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, NULL);
	warnx("watching %s", device);

	/* One more round follows a signal, so that a script gets all that happened before it. */
	while (left && !last) {
		last = sigtimedwait(&endings, NULL, &interval) > 0;
		left = print_accesses(device, left);
	}
	return EXIT_SUCCESS;
}

const struct command watch_command = {
	.summary = "show who changes memory, as it happens",
	.help =
	"Usage: rxe-like watch [DEVICE] [--address A[+LEN]] [--changes] [--count N]\n"
	"\n"
	"Shows each atomic and write that DEVICE executes for a peer: its operands, the word\n"
	"before and after, and who sent it. Name the device on which the memory is registered.\n"
	"Without CAP_NET_ADMIN and CAP_SYS_PTRACE, other users' memory is left out.\n"
	"\n"
	"  --address A[+LEN]   only those that touch these bytes; LEN is 8 by default\n"
	"  --changes           only those that change something\n"
	"  --count N           stop after N of them\n"
	"\n"
	"It says 'watching' on standard error once it has begun. SIGINT or SIGTERM ends it,\n"
	"after it has printed all that came before.\n"
	"\n"
	"Example:\n"
	"  rxe-like watch rl1 --address 0x7f3c54a01040 --changes\n",
	.options = OPT(ADDRESS) | OPT(CHANGES) | OPT(COUNT),
	.run = watch,
};
