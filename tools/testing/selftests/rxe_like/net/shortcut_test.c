// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets go round a bare veth, and cross it again as soon as anybody could tell. */
#include <linux/if_ether.h>

#include "command.h"
#include "fixture.h"

#define MESSAGES	200
#define MTU		1024

static void set_shortcut(const char *value)
{
	write_text(value, "/sys/class/infiniband/" DEV_A "/shortcut");
	write_text(value, "/sys/class/infiniband/" DEV_B "/shortcut");
}

static uint64_t delivered_by_ip(void)
{
	static char text[16384];
	FILE *snmp = fopen("/proc/net/snmp", "r");

	check(snmp && fread(text, 1, sizeof(text) - 1, snmp) && !fclose(snmp));
	return number_after(strstr(text, "\nUdp: ") + 1, "\nUdp: ");
}

/* It spins, since the shortcut stays open only until the next tick of the kernel's clock. */
static void write_and_spin(struct endpoint *ep, uint32_t len)
{
	uint64_t deadline = now_ms() + WAIT_MS;
	struct ibv_wc wc;

	post(ep, IBV_WR_RDMA_WRITE, .len = len);
	while (!ibv_poll_cq(ep->cq, 1, &wc))
		check(now_ms() < deadline);
	check(wc.status == IBV_WC_SUCCESS);
}

/* Returns how many of the writes and their ACKs went through the network stack. */
static uint64_t crossings(struct endpoint *ep)
{
	uint64_t before = delivered_by_ip();

	for (int i = 0; i < MESSAGES; i++)
		write_and_spin(ep, 8);
	return delivered_by_ip() - before;
}

ENDPOINT_SETUP(true, bare);

FIXTURE_TEARDOWN_PARENT(bare)
{
	set_shortcut(getenv("RXE_LIKE_SHORTCUT") ?: "off");
}

TEST_F(bare, most_packets_go_round_and_all_are_counted)
{
	const char *sent = "/sys/class/net/rl0v/statistics/tx_packets";
	uint64_t before = read_number("%s", sent), in = read_counter(DEV_B, "iwInRdmaWrites");

	set_shortcut("on");
	EXPECT_LT(crossings(A), MESSAGES);
	EXPECT_GE(read_number("%s", sent) - before, MESSAGES);
	EXPECT_EQ(MESSAGES, read_counter(DEV_B, "iwInRdmaWrites") - in);
}

/* The two ways alternate as the clock ticks, and no packet may overtake another. */
TEST_F(bare, long_transfers_change_ways_in_order)
{
	static const enum ibv_wr_opcode ops[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						  IBV_WR_RDMA_READ };
	uint64_t gaps = read_counter(DEV_B, "out_of_sequence");

	set_shortcut("on");
	for (int i = 0; i < 60; i++)
		transfer(A, ops[i % ARRAY_SIZE(ops)], 60001);
	EXPECT_EQ(gaps, read_counter(DEV_B, "out_of_sequence"));
}

/* The socket is opened between two requests, well within one tick. */
TEST_F(bare, a_capture_gets_every_packet_from_its_start)
{
	int capture, frames = 0;
	char frame[2 * MTU];

	set_shortcut("on");
	EXPECT_LT(crossings(A), MESSAGES);
	capture = socket(AF_PACKET, SOCK_DGRAM | SOCK_NONBLOCK, htobe16(ETH_P_IP));
	ASSERT_GE(capture, 0);
	for (int i = 0; i < 10; i++)
		write_and_spin(A, 8);
	while (recv(capture, frame, sizeof(frame), 0) > 0)
		frames++;
	EXPECT_GE(frames, 20);
}

FIXTURE(observed) {
	struct endpoint a, b;
};

FIXTURE_VARIANT(observed) {
	const char *start, *end;
};

#define CHAIN(family, hook) \
	("nft 'table " family " shortcut { chain c { type filter hook " hook " priority 0; }; }'")

FIXTURE_VARIANT_ADD(observed, output) {
	CHAIN("ip", "output"),
	"nft delete table ip shortcut",
};

FIXTURE_VARIANT_ADD(observed, input) {
	CHAIN("inet", "input"),
	"nft delete table inet shortcut",
};

FIXTURE_VARIANT_ADD(observed, ingress) {
	CHAIN("netdev", "ingress device rl1v"),
	"nft delete table netdev shortcut",
};

FIXTURE_VARIANT_ADD(observed, qdisc) {
	"tc qdisc add dev rl0v root pfifo",
	"tc qdisc delete dev rl0v root",
};

FIXTURE_VARIANT_ADD(observed, filter) {
	"tc qdisc add dev rl1v ingress && tc filter add dev rl1v ingress u32 match u8 0 0",
	"tc qdisc delete dev rl1v ingress",
};

FIXTURE_VARIANT_ADD(observed, ipsec) {
	"ip xfrm policy add dst 192.0.2.2 dir in",
	"ip xfrm policy flush",
};

FIXTURE_VARIANT_ADD(observed, rule) {
	"rxe-like fault add " DEV_B " drop --qp 9",
	"rxe-like fault clear " DEV_B,
};

FIXTURE_VARIANT_ADD(observed, setting) {
	"rxe-like set " DEV_B " shortcut off",
	"true",
};

FIXTURE_VARIANT_ADD(observed, batch_off) {
	"rxe-like set " DEV_A " batch off",
	"rxe-like set " DEV_A " batch on",
};

FIXTURE_SETUP(observed)
{
	set_shortcut("on");
	ep_open_pair(A, B, NULL);
	ep_connect(A, B);
}

FIXTURE_TEARDOWN_PARENT(observed)
{
	run("%s", variant->end);
	set_shortcut(getenv("RXE_LIKE_SHORTCUT") ?: "off");
}

TEST_F(observed, every_packet_crosses)
{
	EXPECT_LT(crossings(A), MESSAGES);
	run("%s", variant->start);
	EXPECT_GE(crossings(A), 2 * MESSAGES);
}

TEST_HARNESS_MAIN
