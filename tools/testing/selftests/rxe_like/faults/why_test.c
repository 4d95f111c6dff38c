// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The record of failures: its bounds, its stream, who may read it, and the tracepoints. */
#include <stdio.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "cm.h"
#include "command.h"
#include "fixture.h"

#define TRACING		"/sys/kernel/tracing/instances/rxe_like"
#define SYSLOG_READ_ALL	3

static void use_bad_key(struct endpoint *ep, uint32_t key)
{
	post(ep, IBV_WR_SEND, .len = 8, .lkey = key, .id = 1);
	expect_error(ep->cq, 1, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
}

CONNECTED_FIXTURE(record);
VARIANT(record, ud, .type = IBV_QPT_UD);

TEST_F(record, outlives_the_qp)
{
	uint32_t qpn = A->qp->qp_num;
	const char *text;

	use_bad_key(A, 0xbad001);
	ep_close(A);
	text = rxe_like("why " DEV_A " --qp %u --json", qpn);
	expect_text(text, "\"pid\":%d,", getpid());
	expect_text(text, "\"values\":{\"key\":\"0xbad001\"}");
	expect_text(text, "\"reason\":\"key_unknown\"");
	expect_text(text, "\"message\":\"No region or window has the key 0xbad001.\"");
	expect_text(text, "\"remedy\":\"Check that the key");
}

static void send_wrong_qkey(struct endpoint *ep, uint32_t qkey)
{
	perform(ep, IBV_WR_SEND, .qkey = qkey);
}

TEST_F(record, folds_repeats)
{
	for (int i = 0; i < 100; i++)
		send_wrong_qkey(A, 1 + i % 2);
	expect_why(B, "(50 times)\n    A datagram from 192.0.2.1 carried the Q_Key 0x2,");
	EXPECT_EQ(2, occurrences(rxe_like("why " DEV_B " --qp %u", B->qp->qp_num), "bad_qkey"));
}

static unsigned int log_lines(void)
{
	static char log[1 << 20];
	int length = klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1);

	check(length >= 0);
	log[length] = '\0';
	return occurrences(log, "\n");
}

TEST_F(record, is_bounded_and_quiet)
{
	unsigned int lines = log_lines();
	uint64_t failures;
	const char *text;

	for (int qkey = 0x1001; qkey <= 0x1400; qkey++)
		send_wrong_qkey(A, qkey);
	expect_why(B, "Q_Key 0x1400,");
	text = rxe_like("why " DEV_B);
	expect_no_text(text, "Q_Key 0x1001,");
	EXPECT_GE(occurrences(text, "bad_qkey"), 64);
	EXPECT_LT(log_lines(), lines + 50);

	failures = number_after(rxe_like("show " DEV_B), " failures ");
	send_wrong_qkey(A, 0x2000);
	wait_until(*(text = rxe_like("why " DEV_B " --since %lu", failures)));
	EXPECT_EQ(1, occurrences(text, "bad_qkey"));
}

TEST_F(record, is_followed)
{
	char line[1024];
	FILE *stream;
	pid_t pid;

	snprintf(line, sizeof(line), "echo $$; exec rxe-like why " DEV_B " -f -j --qp %u",
		 B->qp->qp_num);
	stream = popen(line, "r");
	ASSERT_EQ(1, fscanf(stream, "%d%*c", &pid));
	for (int qkey = 1; qkey <= 3; qkey++) {
		send_wrong_qkey(A, qkey);
		EXPECT_NE(NULL, fgets(line, sizeof(line), stream));
		EXPECT_EQ(qkey, number_after(line, "\"found\":\""));
	}
	kill(pid, SIGTERM);
	pclose(stream);
}

TEST(a_process_name_stays_text)
{
	struct endpoint ep;

	ASSERT_EQ(0, prctl(PR_SET_NAME, "a\"\033[2J\n\xff"));
	ep_open(&ep, DEV_A, NULL);
	expect_text(rxe_like("show " DEV_A), "comm a\"\\x1b[2J\\x0a\\xff ");
	expect_text(rxe_like("show " DEV_A " --json"), "\"a\\\"\\\\x1b[2J\\\\x0a\\\\xff\"");
}

TEST_F(record, shows_users_only_their_own)
{
	struct endpoint own;
	const char *text;

	use_bad_key(A, 0xbad002);
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	ep_open(&own, DEV_A, &variant->opts);
	ep_connect(&own, &own);
	use_bad_key(&own, 0xbad003);
	ASSERT_EQ(0, setresuid(0, 0, 0));

	text = capture(0, AS_NOBODY "why " DEV_A);
	expect_text(text, "0xbad003");
	EXPECT_EQ(1, occurrences(text, "vendor_err"));
	text = capture(0, AS_NOBODY "show " DEV_A);
	expect_text(text, "qp %u:", own.qp->qp_num);
	expect_no_text(text, "qp %u:", A->qp->qp_num);
	expect_why(&own, "0xbad003");
}

TEST_F(record, names_the_device_of_a_stray_key)
{
	struct endpoint own, other;

	use_bad_key(A, B->mr->lkey);
	expect_why(A, "The device " DEV_B " issued that key");

	/* A user learns it only of the user's own keys, and also after they are gone. */
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	ep_open_pair(&own, &other, &variant->opts);
	ep_connect(&own, &other);
	use_bad_key(&own, B->mr->lkey);
	ep_connect(&own, &other);
	use_bad_key(&own, other.mr->lkey);
	ep_close(&other);
	ASSERT_EQ(0, setresuid(0, 0, 0));
	EXPECT_EQ(1, occurrences(capture(0, AS_NOBODY "why " DEV_A " --qp %u --json",
					 own.qp->qp_num), "\"key_device\":\"" DEV_B "\""));
}

/* The client asks for reads, but rdma_cm gives its QP none, because the server accepts none. */
TEST(names_the_setting_of_a_peer_that_accepts_no_reads)
{
	struct attempt attempt = start_attempt("192.0.2.1", "192.0.2.2");
	struct rdma_cm_id *request = next_cm_event(&attempt, RDMA_CM_EVENT_CONNECT_REQUEST);
	struct ibv_qp_attr rts = { .qp_state = IBV_QPS_RTS };
	struct endpoint a, b;
	int mask;

	ep_open_pair(&a, &b, NULL);
	ASSERT_EQ(0, rdma_accept(request, &(struct rdma_conn_param){ .qp_num = b.qp->qp_num }));
	next_cm_event(&attempt, RDMA_CM_EVENT_CONNECT_RESPONSE);
	ASSERT_EQ(0, rdma_init_qp_attr(attempt.client, &rts, &mask));
	a.attr.max_rd_atomic = rts.max_rd_atomic;
	ep_connect(&a, &b);
	post(&a, IBV_WR_RDMA_READ, .len = 8);
	expect_error(a.cq, 0, IBV_WC_LOC_QP_OP_ERR, WR_NO_READS);
	expect_why(&a, "and responder_resources at the peer, 192.0.2.2.");
}

TEST(changes_need_privilege)
{
	static const char *const changes[] = {
		"fault add " DEV_A " drop", "fault clear " DEV_A,
		"fault raise " DEV_A " port_down", "set " DEV_A " profile e810", "up", "down",
	};
	uint64_t failures = number_after(rxe_like("show " DEV_A), "failures ");

	for (int i = 0; i < ARRAY_SIZE(changes); i++)
		capture(4, AS_NOBODY "%s", changes[i]);
	/* Every capability, but over namespaces that are not the netdev's. */
	capture(4, "unshare --user --map-root-user --net rxe-like %s", changes[0]);
	EXPECT_STREQ("", rxe_like("fault show " DEV_A));
	expect_text(rxe_like("show " DEV_A),
		    "port active loopback internal batch on shortcut %s failures %lu profile none",
		    getenv("RXE_LIKE_SHORTCUT") ?: "off", failures);
}

TEST_F(record, has_tracepoints)
{
	static const char *const events[] = {
		"post", "packet", "completion", "qp_state", "reason"
	};
	struct endpoint a, b;
	const char *trace;

	ASSERT_EQ(0, mkdir(TRACING, 0700));
	write_text("1", TRACING "/events/rxe_like/enable");
	send_wrong_qkey(A, 1);
	use_bad_key(A, 0xbad004);
	ep_open_pair(&a, &b, NULL);
	ep_connect(&a, &b);
	*ep_word(&a, 0) = 0xff;
	perform(&a, IBV_WR_RDMA_WRITE, .len = 8);
	perform(&a, OP_MASKED_FETCH_ADD, .compare_add = 1, .compare_add_mask = 0x100);
	trace = capture(0, "cat " TRACING "/trace");
	ASSERT_EQ(0, rmdir(TRACING));
	for (int i = 0; i < ARRAY_SIZE(events); i++)
		expect_text(trace, " rxe_like_%s: ", events[i]);
	expect_text(trace, "key_unknown");
	expect_text(trace, "qpn=%u peer=::ffff:192.0.2.1 peer_qpn=%u", b.qp->qp_num, a.qp->qp_num);
	expect_text(trace, "address=%p rkey=%#x length=8", b.buf, b.mr->rkey);
	expect_text(trace, "address=%p rkey=%#x opcode=0xdf compare_add=0x1 compare_add_mask=0x100",
		    b.buf, b.mr->rkey);
	expect_text(trace, " old=0xff new=0x100");
}

TEST_HARNESS_MAIN
