// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Mutated requests to the netlink family, with traffic for the rules to act on.
 * Each must get an answer, and the device must work afterwards. common/seeded.h
 * tells how to choose the seed and the duration.
 */
#include <linux/genetlink.h>
#include <rxe_like_netlink.h>
#include <string.h>

#include "kselftest_harness.h"
#include "seeded.h"
#include "work.h"

#define REQUESTS_PER_ROUND	100
#define MAX_ATTRS		6
#define OWN_QP			-1

struct attr {
	uint16_t type, size;
	uint64_t value;
};

struct request {
	uint8_t command;
	bool dump;
	struct attr attrs[MAX_ATTRS];
};

struct message {
	struct nlmsghdr header;
	struct genlmsghdr genl;
	char attrs[1024];
};

#define U8(name, value)		{ RXE_LIKE_A_##name, 1, value }
#define U32(name, value)	{ RXE_LIKE_A_##name, 4, value }
#define U64(name, value)	{ RXE_LIKE_A_##name, 8, value }
#define RULE(action, ...) \
	{ RXE_LIKE_CMD_FAULT_ADD, false, { U8(ACTION, RXE_LIKE_ACTION_##action), __VA_ARGS__ } }
#define EVENT(event, ...) \
	{ RXE_LIKE_CMD_EVENT_RAISE, false, { U8(EVENT, RXE_LIKE_EVENT_##event), __VA_ARGS__ } }
/* A nest of one limit fits in 8 bytes. */
#define LIMIT(value)	{ RXE_LIKE_A_LIMITS | NLA_F_NESTED, 8, value }

static const struct request valid[] = {
	{ RXE_LIKE_CMD_DEV_GET, true },
	{ RXE_LIKE_CMD_QP_GET, true },
	{ RXE_LIKE_CMD_UNCHECKED_GET, true },
	{ RXE_LIKE_CMD_FAULT_GET, true },
	{ RXE_LIKE_CMD_WHY_GET, true, { U64(SEQ, 5) } },
	{ RXE_LIKE_CMD_DEV_SET, false, { U8(LOOPBACK_WIRE, 1), U8(BATCH, 0) } },
	{ RXE_LIKE_CMD_DEV_SET, false, { { RXE_LIKE_A_PROFILE, 8, 'a' }, LIMIT(1) } },
	{ RXE_LIKE_CMD_DEV_SET, false, { LIMIT(16) } },
	{ RXE_LIKE_CMD_WATCH_START, false, { U64(ADDRESS, 8), U64(LENGTH, 1ULL << 62) } },
	{ RXE_LIKE_CMD_WATCH_GET, true },
	{ RXE_LIKE_CMD_FAULT_CLEAR },
	{ RXE_LIKE_CMD_FAULT_CLEAR, false, { U32(RULE_ID, 1) } },
	RULE(DROP, U32(EVERY, 5), U64(AFTER, 2), U8(DIRECTION, RXE_LIKE_RX)),
	RULE(DELAY, U32(DELAY_US, 500), U8(OP, RXE_LIKE_OP_WRITE), U64(COUNT, 9)),
	RULE(DUPLICATE, U32(PROBABILITY, RXE_LIKE_PPB / 2), U64(SEED, 3)),
	RULE(REORDER, U32(QPN, OWN_QP), U32(DELAY_US, 100)),
	RULE(CORRUPT, U8(BTH_OPCODE, 4)),
	RULE(RNR, U64(COUNT, 2)),
	RULE(COMPLETE, U8(STATUS, IBV_WC_REM_ACCESS_ERR), U64(AFTER, 9)),
	RULE(COMPLETE, U8(STATUS, IBV_WC_FATAL_ERR), { RXE_LIKE_A_EXECUTED }, U64(AFTER, 9)),
	RULE(DROP, U8(WR_OPCODE, IBV_WR_RDMA_WRITE), U64(ADDRESS, 8), U64(LENGTH, 1ULL << 62)),
	RULE(HOLD, U64(WR_ID, 0), U32(DELAY_US, 300)),
	RULE(HOLD, U32(DELAY_US, 300), U32(EVERY, 2)),
	RULE(HOLD, U32(PID, 1)),
	RULE(FAIL, U8(VERB, RXE_LIKE_VERB_CREATE_QP), U32(ERRNO, EIO)),
	EVENT(PORT_UP),
	EVENT(QP_FATAL, U32(QPN, OWN_QP)),
	EVENT(SRQ_FATAL, U32(QPN, OWN_QP)),
	EVENT(CQ_FATAL, U32(CQN, 3)),
};

static struct endpoint a, b;
static uint16_t family;
static int fd;

static void start(struct message *message, uint16_t type, uint8_t command, bool dump)
{
	uint16_t flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK);

	*message = (struct message){
		{ NLMSG_LENGTH(GENL_HDRLEN), type, flags },
		{ command, RXE_LIKE_GENL_VERSION },
	};
}

static void put(struct message *message, uint16_t type, const void *data, size_t size)
{
	struct nlattr *attr = (void *)message + message->header.nlmsg_len;

	*attr = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(attr + 1, data, size);
	message->header.nlmsg_len += NLA_ALIGN(attr->nla_len);
}

static void put_string(struct message *message, uint16_t type, const char *text)
{
	put(message, type, text, strlen(text) + 1);
}

static void put_attr(struct message *message, const struct attr *attr)
{
	uint64_t value = attr->value == OWN_QP ? a.qp->qp_num : attr->value;
	union {
		uint8_t u8;
		uint32_t u32;
		uint64_t u64;
		struct { struct nlattr head; uint32_t value; } nest;
		char room[64];
	} data = { .room = {} };

	if (attr->type & NLA_F_NESTED) {
		data.nest.head = (struct nlattr){ 8, random_below(RXE_LIKE_LIMIT_END + 1) };
		data.nest.value = value;
	} else if (attr->size == 1) {
		data.u8 = value;
	} else if (attr->size == 4) {
		data.u32 = value;
	} else {
		data.u64 = value;
	}
	put(message, attr->type, &data, attr->size % sizeof(data));
}

static void note_family(const struct nlmsghdr *reply)
{
	const struct nlattr *attr = NLMSG_DATA(reply) + GENL_HDRLEN;

	while (attr->nla_type != CTRL_ATTR_FAMILY_ID)
		attr = (void *)attr + NLA_ALIGN(attr->nla_len);
	family = *(uint16_t *)(attr + 1);
}

/* Returns the verdict: 0 or an errno value. */
static int exchange(const struct message *message)
{
	static struct nlmsghdr replies[32768 / sizeof(struct nlmsghdr)];

	check(send(fd, message, message->header.nlmsg_len, 0) > 0);
	for (;;) {
		const struct nlmsghdr *reply = replies;
		int len;

		check(readable(fd, WAIT_MS));
		len = recv(fd, replies, sizeof(replies), 0);
		for (; NLMSG_OK(reply, len); reply = NLMSG_NEXT(reply, len)) {
			if (reply->nlmsg_type < NLMSG_MIN_TYPE)
				return -*(int *)NLMSG_DATA(reply);
			if (reply->nlmsg_type == GENL_ID_CTRL)
				note_family(reply);
		}
	}
}

static void open_family(void)
{
	struct message message;

	fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	start(&message, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, false);
	put_string(&message, CTRL_ATTR_FAMILY_NAME, RXE_LIKE_GENL_NAME);
	check(!exchange(&message));
}

static void mutate_request(struct request *request)
{
	struct attr *attr = &pick(request->attrs);

	if (one_in(4))
		*attr = pick(pick(valid).attrs);
	else if (one_in(8))
		attr->type = random_below(RXE_LIKE_A_MAX + 3);
	else if (one_in(8))
		attr->size = mutated(attr->size);
	else if (one_in(16))
		request->command = random_below(RXE_LIKE_CMD_WATCH_GET + 3);
	else if (one_in(16))
		request->dump ^= true;
	else
		attr->value = mutated(attr->value);
}

static bool removes_device(const struct message *message)
{
	struct { struct nlattr head; uint8_t event; } removal = {
		{ NLA_HDRLEN + 1, RXE_LIKE_A_EVENT }, RXE_LIKE_EVENT_DEVICE_REMOVAL
	};

	return memmem(message->attrs, sizeof(message->attrs), &removal, removal.head.nla_len);
}

/* The name is chosen, not mutated, so that it cannot become that of somebody's device. */
static int send_request(const struct request *request, bool mangle)
{
	static const char *const bad_names[] = { "", "/", "%s%n" };
	struct message message;
	size_t size;

	start(&message, family, request->command, request->dump);
	for (int i = 0; i < MAX_ATTRS; i++)
		if (request->attrs[i].type)
			put_attr(&message, &request->attrs[i]);
	size = message.header.nlmsg_len - NLMSG_LENGTH(GENL_HDRLEN);
	if (mangle && size && one_in(8))
		mutate(message.attrs, size);
	if (removes_device(&message))
		return EPERM;
	if (!mangle || !one_in(50))
		put_string(&message, RXE_LIKE_A_DEV,
			   mangle && one_in(50) ? pick(bad_names) : DEV_A);
	return exchange(&message);
}

static void restore_device(void)
{
	static const struct request clear = { RXE_LIKE_CMD_FAULT_CLEAR };
	static const struct request defaults = {
		RXE_LIKE_CMD_DEV_SET, false,
		{ { RXE_LIKE_A_PROFILE, 1 }, U8(LOOPBACK_WIRE, 0), U8(BATCH, 1) },
	};

	check(!send_request(&clear, false) && !send_request(&defaults, false));
}

/* Anything may fail here. New objects meet whatever limits are set. */
static void stir(struct endpoint *from)
{
	struct ibv_sge sge = ep_sge(from->peer, 0, 4096);
	struct ibv_wc wc[16];
	struct ibv_qp *qp;

	post_recv_sges(from->peer, 0, &sge, 1);
	try_post(from, one_in(2) ? IBV_WR_SEND : IBV_WR_RDMA_WRITE, .len = random_below(3000));
	ibv_poll_cq(from->cq, ARRAY_SIZE(wc), wc);
	qp = one_in(8) ? ep_create_qp(&a) : NULL;
	check(!qp || !ibv_destroy_qp(qp));
}

static void open_working_pair(void)
{
	struct ep_opts opts = { .one_device = one_in(2), .srq = one_in(2), .mthca = one_in(2) };

	ep_open_pair(&a, &b, &opts);
	ep_connect(&a, &b);
	perform(&a, IBV_WR_RDMA_WRITE, .len = 3000);
}

FIXTURE(netlink) {};

FIXTURE_SETUP(netlink)
{
	open_family();
	open_working_pair();
}

FIXTURE_TEARDOWN(netlink)
{
	ep_close(&a);
	ep_close(&b);
}

TEST_F_TIMEOUT(netlink, mutated_requests, 300 + round_seconds())
{
	unsigned long accepted = 0, refused = 0;

	for_rounds(30) {
		for (int i = 0; i < REQUESTS_PER_ROUND; i++) {
			struct request request = pick(valid);

			while (!one_in(4))
				mutate_request(&request);
			*(send_request(&request, true) ? &refused : &accepted) += 1;
			if (one_in(4))
				stir(one_in(2) ? &a : &b);
		}
		/* With rules in force, and packets and completions still held. */
		ep_close(&a);
		ep_close(&b);
		restore_device();
		open_working_pair();
	}
	TH_LOG("%lu requests accepted, %lu refused", accepted, refused);
	EXPECT_GT(accepted, refused / 10);
	EXPECT_GT(refused, accepted / 10);
}

/* That user could read the socket, and have a setuid program write to it. */
TEST(a_socket_that_another_user_opened_gets_no_watch)
{
	static const struct request watch = { RXE_LIKE_CMD_WATCH_START };

	ASSERT_EQ(0, seteuid(NOBODY));
	open_family();
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(EPERM, send_request(&watch, false));
	open_family();
	EXPECT_EQ(0, send_request(&watch, false));
}

TEST_HARNESS_MAIN
