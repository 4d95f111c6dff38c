// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like fault: rules that make a device fail, and events raised by hand. */
#include <ctype.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "util/number.h"
#include "util/print.h"
#include "util/vocabulary.h"

#define TRIGGERS	(OPT(AFTER) | OPT(COUNT) | OPT(EVERY) | OPT(PROBABILITY) | OPT(SEED))
#define ANY_RULE	(TRIGGERS | OPT(QP) | OPT(PID))
#define TRAFFIC		(ANY_RULE | OPT(DIRECTION) | OPT(OPCODE) | OPT(ADDRESS))
#define WORK		(TRAFFIC | OPT(WR_ID))

#define OP(name)	BIT(RXE_LIKE_OP_##name)
#define MESSAGES	(OP(SEND) | OP(WRITE))
#define ADDRESSED	(OP(WRITE) | OP(READ) | OP(ATOMIC) | OP(FLUSH) | OP(ATOMIC_WRITE))
#define ON_WIRE		(MESSAGES | ADDRESSED)
#define REQUESTS	(ON_WIRE | OP(LOCAL))
#define PACKETS		(ON_WIRE | OP(READ_RESPONSE) | OP(ACK) | OP(ATOMIC_ACK) | OP(CNP))

#define VERB(name)	(1ULL << RXE_LIKE_VERB_##name)
#define QP_VERBS	(VERB(MODIFY_QP) | VERB(QUERY_QP) | VERB(ATTACH_MCAST) | VERB(POST_SEND) | \
			 VERB(POST_RECV) | VERB(POST_SRQ_RECV) | VERB(POLL_CQ) | \
			 VERB(REQ_NOTIFY_CQ))

#define REMOVAL_MS	5000

struct usage {
	unsigned int allowed;
	unsigned int needed;
	unsigned int opcodes;
};

static const struct usage action_usage[] = {
	[RXE_LIKE_ACTION_DROP]		= { TRAFFIC, 0, PACKETS },
	[RXE_LIKE_ACTION_DELAY]		= { TRAFFIC, OPT(DELAY), PACKETS },
	[RXE_LIKE_ACTION_DUPLICATE]	= { TRAFFIC, 0, PACKETS },
	[RXE_LIKE_ACTION_REORDER]	= { TRAFFIC | OPT(DELAY), 0, PACKETS },
	[RXE_LIKE_ACTION_CORRUPT]	= { TRAFFIC, 0, PACKETS },
	[RXE_LIKE_ACTION_RNR]		= { ANY_RULE | OPT(OPCODE), 0, MESSAGES },
	[RXE_LIKE_ACTION_COMPLETE]	= { WORK | OPT(EXECUTED), OPT(STATUS), REQUESTS },
	[RXE_LIKE_ACTION_HOLD]		= { WORK | OPT(DELAY), 0, REQUESTS },
	[RXE_LIKE_ACTION_FAIL]		= { ANY_RULE | OPT(ERRNO), OPT(VERB) },
};

static const struct usage event_usage[RXE_LIKE_EVENT_END] = {
	[RXE_LIKE_EVENT_QP_FATAL]	= { .needed = OPT(QP) },
	[RXE_LIKE_EVENT_CQ_FATAL]	= { OPT(QP) | OPT(CQ) },
	[RXE_LIKE_EVENT_SRQ_FATAL]	= { .needed = OPT(QP) },
};

/* An option's value is one of @names, or whatever @parse accepts, or else a number. */
struct conversion {
	enum rxe_like_attr attr;
	uint64_t min, max;
	const struct names *names;
	uint32_t (*parse)(const char *what, const char *text);
};

static const struct conversion conversions[OPT_END] = {
	[OPT_QP]		= { RXE_LIKE_A_QPN, 1, MAX_QPN },
	[OPT_CQ]		= { RXE_LIKE_A_CQN, 0, UINT32_MAX },
	[OPT_PID]		= { RXE_LIKE_A_PID, 1, INT32_MAX },
	[OPT_DIRECTION]		= { RXE_LIKE_A_DIRECTION, .names = &direction_names },
	[OPT_WR_ID]		= { RXE_LIKE_A_WR_ID, 0, UINT64_MAX },
	[OPT_AFTER]		= { RXE_LIKE_A_AFTER, 0, UINT64_MAX },
	[OPT_COUNT]		= { RXE_LIKE_A_COUNT, 1, UINT64_MAX },
	[OPT_EVERY]		= { RXE_LIKE_A_EVERY, 1, UINT32_MAX },
	[OPT_PROBABILITY]	= { RXE_LIKE_A_PROBABILITY, .parse = parse_probability_ppb },
	[OPT_SEED]		= { RXE_LIKE_A_SEED, 0, UINT64_MAX },
	[OPT_DELAY]		= { RXE_LIKE_A_DELAY_US, .parse = parse_duration_us },
	[OPT_STATUS]		= { RXE_LIKE_A_STATUS, .names = &status_names },
	[OPT_VERB]		= { RXE_LIKE_A_VERB, .names = &verb_names },
	[OPT_ERRNO]		= { RXE_LIKE_A_ERRNO, .parse = parse_errno },
};

static void put_option(struct nlmsghdr *message, enum option option, const char *text)
{
	const struct conversion *how = &conversions[option];
	uint64_t value;

	if (how->names)
		value = name_parse(how->names, text);
	else if (how->parse)
		value = how->parse(option_name(option), text);
	else
		value = parse_number(option_name(option), text, how->min, how->max);
	attr_put(message, how->attr, value);
}

/* Takes the last word, an action or an event, and the options that go with it. */
static unsigned int put_kind(struct nlmsghdr *message, struct args *args, enum rxe_like_attr attr,
			     const struct names *names, const struct usage *usage)
{
	unsigned int kind = name_parse(names, args_word(args));

	args_check(args, name_of(names, kind), usage[kind].allowed, usage[kind].needed);
	args_end(args);
	attr_put(message, attr, kind);
	for (enum option option = 0; option < OPT_END; option++)
		if (args->value[option] && conversions[option].attr)
			put_option(message, option, args->value[option]);
	return kind;
}

/* Takes a BTH opcode's number, one of the @kinds, or a work request's opcode of such a kind. */
static void put_opcode(struct nlmsghdr *message, const char *text, unsigned int action,
		       unsigned int kinds)
{
	int kind = name_find(&opcode_names, text), exact = name_find(&wr_opcode_names, text);

	if (isdigit((unsigned char)*text) && action_usage[action].opcodes == PACKETS)
		attr_put(message, RXE_LIKE_A_BTH_OPCODE, parse_number("--opcode", text, 0, 255));
	else if (kind >= 0 && kinds & BIT(kind))
		attr_put(message, RXE_LIKE_A_OP, kind);
	/* A plain write is the one opcode of these kinds that needs no receive. */
	else if (exact >= 0 && kinds & BIT(RXE_LIKE_WR_KIND(exact)) &&
		 (kinds != MESSAGES || exact != IBV_WR_RDMA_WRITE))
		attr_put(message, RXE_LIKE_A_WR_OPCODE, exact);
	else if (kind >= 0 || exact >= 0 || isdigit((unsigned char)*text))
		errx(EXIT_USAGE, "this %s never meets the opcode '%s'; choose from:%s",
		     name_of(&action_names, action), text, name_choices(&opcode_names, kinds));
	else
		errx(EXIT_USAGE, "unknown opcode '%s'; choose from:%s, or from:%s", text,
		     name_choices(&opcode_names, kinds), name_choices(&wr_opcode_names, 0));
}

/* Refuses a rule that can never fire, since a test would then pass without meeting a fault. */
static void put_selectors(struct nlmsghdr *message, const struct args *args, unsigned int action)
{
	const char *direction = args->value[OPT_DIRECTION], *verb = args->value[OPT_VERB];
	unsigned int kinds = action_usage[action].opcodes;

	if (kinds == REQUESTS && direction &&
	    name_parse(&direction_names, direction) == RXE_LIKE_RX) {
		if (args->value[OPT_ADDRESS] || args->value[OPT_EXECUTED])
			errx(EXIT_USAGE, "--address and --executed do not apply to receives");
		kinds = MESSAGES;
	}
	if (args->value[OPT_ADDRESS]) {
		attr_put_range(message, args->value[OPT_ADDRESS]);
		kinds &= ADDRESSED;
	}
	if (args->value[OPT_OPCODE])
		put_opcode(message, args->value[OPT_OPCODE], action, kinds);
	if (verb && args->value[OPT_QP] && !(QP_VERBS >> name_parse(&verb_names, verb) & 1))
		errx(EXIT_USAGE, "--qp goes only with the verbs:%s",
		     name_choices(&verb_names, QP_VERBS));
}

static void print_id(struct json_object *rule)
{
	puts(get_text(rule, "id"));
}

static void fault_add(struct args *args, const char *device)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_FAULT_ADD);
	unsigned int action;

	action = put_kind(message, args, RXE_LIKE_A_ACTION, &action_names, action_usage);
	put_selectors(message, args, action);
	if (args->value[OPT_EXECUTED])
		attr_put(message, RXE_LIKE_A_EXECUTED, true);
	if (args->value[OPT_EVERY] && args->value[OPT_PROBABILITY])
		errx(EXIT_USAGE, "give --every or --probability, not both");
	if (args->value[OPT_SEED] && !args->value[OPT_PROBABILITY])
		errx(EXIT_USAGE, "--seed needs --probability");
	print_one(json_object_array_get_idx(request_send(message, device_name(device)), 0),
		  print_id);
}

/* The module only starts it. A kernel consumer may take much longer to let go than we wait. */
static void wait_for_removal(const char *device)
{
	const char *path = format("/sys/class/infiniband/%s", device);

	for (int ms = 0; ms < REMOVAL_MS && exists(path); ms++)
		sleep_us(USEC_PER_MSEC);
}

static void fault_raise(struct args *args, const char *device)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_EVENT_RAISE);
	unsigned int event = put_kind(message, args, RXE_LIKE_A_EVENT, &event_names, event_usage);

	if (event == RXE_LIKE_EVENT_CQ_FATAL && !args->value[OPT_CQ] == !args->value[OPT_QP])
		errx(EXIT_USAGE, "cq_fatal needs either --cq or --qp");
	device = device_name(device);
	request_send(message, device);
	if (event == RXE_LIKE_EVENT_DEVICE_REMOVAL)
		wait_for_removal(device);
}

static void print_rule(struct json_object *rule)
{
	printf("%s:", get_text(rule, "id"));
	print_pairs(rule, "id");
}

static void fault_show(struct args *args, const char *device)
{
	args_check(args, "fault show", 0, 0);
	args_end(args);
	print_all(request_dump(RXE_LIKE_CMD_FAULT_GET, device_name(device)), print_rule);
}

static void fault_clear(struct args *args, const char *device)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_FAULT_CLEAR);
	const char *id = args_word(args);

	args_check(args, "fault clear", 0, 0);
	args_end(args);
	if (id)
		attr_put(message, RXE_LIKE_A_RULE_ID,
			 parse_number("the rule id", id, 1, UINT32_MAX));
	request_send(message, device_name(device));
}

static const struct {
	const char *name;
	void (*run)(struct args *args, const char *device);
} operations[] = {
	{ "add", fault_add },
	{ "show", fault_show },
	{ "clear", fault_clear },
	{ "raise", fault_raise },
};

const struct names operation_names = { NAMES("operation", operations) };

static int fault(struct args *args)
{
	unsigned int operation = name_parse(&operation_names, args_word(args));

	operations[operation].run(args, args_word(args));
	return EXIT_SUCCESS;
}

const struct command fault_command = {
	.summary = "make a device fail on demand",
	.help =
	"Usage: rxe-like fault add DEVICE ACTION [SELECTORS] [TRIGGERS]\n"
	"       rxe-like fault show [DEVICE]\n"
	"       rxe-like fault clear [DEVICE [ID]]\n"
	"       rxe-like fault raise DEVICE EVENT [--qp QPN] [--cq CQN]\n"
	"\n"
	"Actions:\n"
	"  drop, duplicate, corrupt       do that to a packet\n"
	"  delay --delay TIME             delay a packet, by a time such as 500us, 20ms or 2s\n"
	"  reorder [--delay TIME]         hold a packet until the next passes, or for TIME (10ms)\n"
	"  rnr                            treat a message as if no receive were posted\n"
	"  complete --status STATUS       fail a work request without carrying it out\n"
	"  complete --status STATUS --executed\n"
	"                                 carry it out at the peer, once, and then fail it\n"
	"  hold [--delay TIME]            hold completions for TIME, or until a rule is cleared\n"
	"  fail --verb VERB [--errno E]   fail a call of a verb, by default with ENOMEM\n"
	"\n"
	"Selectors choose what a rule applies to:\n"
	"  --qp QPN, --pid PID            one QP, or one process\n"
	"  --direction tx|rx              packets sent or received; for complete and hold,\n"
	"                                 the send or the receive queue\n"
	"  --opcode OPCODE                a kind: send, write, read, atomic, ack...; one opcode,\n"
	"                                 as IBV_WR_ATOMIC_FETCH_AND_ADD; or a BTH opcode number\n"
	"  --address A[+LEN]              those that touch these remote bytes; LEN is 8 by default\n"
	"  --wr-id N                      for complete and hold, the requests with this wr_id\n"
	"\n"
	"Triggers choose when it fires:\n"
	"  --after N                      let the first N pass\n"
	"  --every N                      then fire on each Nth\n"
	"  --probability P [--seed N]     or fire at random, with P such as 0.01 or 1%\n"
	"  --count N                      fire at most N times\n"
	"\n"
	"Events: port_down port_up gid_change qp_fatal cq_fatal srq_fatal device_fatal\n"
	"        device_removal\n"
	"\n"
	"'add' prints the rule's ID. 'clear' without an ID also undoes port_down.\n"
	"'rxe-like names KIND' lists each status, verb, opcode and wr_opcode.\n"
	"\n"
	"Examples:\n"
	"  rxe-like fault add rl0 drop --every 50\n"
	"  rxe-like fault add rl0 complete --status rem_access_err --after 9 --count 1\n"
	"  rxe-like fault add rl0 fail --verb create_cq --count 1\n"
	"  rxe-like fault raise rl0 qp_fatal --qp 17\n",
	.options = WORK | OPT(CQ) | OPT(DELAY) | OPT(STATUS) | OPT(EXECUTED) | OPT(VERB) |
		   OPT(ERRNO),
	.run = fault,
};
