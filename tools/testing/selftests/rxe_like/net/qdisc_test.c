// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Traffic that has no window must not overrun the host's own qdisc. Those that drop by
 * the clock, such as CoDel, are in scheduling.sh, where a busy host cannot delay packets.
 */
#include "fixture.h"

#define MIB		(1 << 20)
#define DATAGRAM	1024

FIXTURE(qdisc) {
	struct endpoint a, b;
};

FIXTURE_VARIANT(qdisc) {
	const char *root;
	uint32_t size;
};

/* Each is slower than an emulated sender, so that its queue fills. */
FIXTURE_VARIANT_ADD(qdisc, fq) { "fq maxrate 200mbit", 4 * MIB };
FIXTURE_VARIANT_ADD(qdisc, netem) { "netem rate 20mbit limit 20", MIB / 4 };
FIXTURE_VARIANT_ADD(qdisc, short_tbf) { "tbf rate 20mbit burst 8k limit 3k", MIB / 4 };

/*
 * Whichever CPU adds a packet to a qdisc also sends those that are due, and veth keeps no order
 * between CPUs. So an ARP probe or a router solicitation could reorder a QP's packets.
 */
static void silence_the_stack(void)
{
	run("f=/proc/sys/net/ipv6/conf/rl0v/disable_ipv6; ! test -e $f || echo 1 >$f");
	run("ip neighbour replace 192.0.2.2 dev rl0v lladdr $(cat /sys/class/net/rl1v/address)");
	run("ip neighbour replace 192.0.2.1 dev rl1v lladdr $(cat /sys/class/net/rl0v/address)");
}

FIXTURE_SETUP(qdisc)
{
	silence_the_stack();
	run("tc qdisc add dev rl0v root %s", variant->root);
}

FIXTURE_TEARDOWN_PARENT(qdisc)
{
	run("tc qdisc delete dev rl0v root");
}

static void connect_with_data(struct endpoint *a, struct endpoint *b, enum ibv_qp_type type,
			      uint32_t size)
{
	struct ep_opts opts = { .type = type, .size = 2 * size, .cqe = 2 * size / DATAGRAM };

	opts.cap = (struct ibv_qp_cap){ size / DATAGRAM, size / DATAGRAM, 1, 1 };
	ep_open_pair(a, b, &opts);
	ep_connect(a, b);
	fill_pattern(a->buf, size, 1);
}

TEST_F(qdisc, uc_send)
{
	connect_with_data(A, B, IBV_QPT_UC, variant->size);
	post_recv(B, 1, 0, variant->size);
	post(A, IBV_WR_SEND, .len = variant->size);
	EXPECT_EQ(variant->size, expect_ok(B->recv_cq, 1).byte_len);
	EXPECT_TRUE(has_pattern(B->buf, variant->size, 1));
}

TEST_F(qdisc, read)
{
	uint64_t losses = read_counter(DEV_B, "implied_nak_seq_err");

	connect_with_data(A, B, IBV_QPT_RC, variant->size);
	perform(B, IBV_WR_RDMA_READ, .len = variant->size);
	EXPECT_TRUE(has_pattern(B->buf, variant->size, 1));
	EXPECT_EQ(losses, read_counter(DEV_B, "implied_nak_seq_err"));
}

TEST_F(qdisc, datagrams)
{
	int count = variant->size / DATAGRAM;
	bool *arrived = calloc(count, sizeof(*arrived));

	connect_with_data(A, B, IBV_QPT_UD, variant->size);
	for (int i = 0; i < count; i++)
		post_recv(B, i, i * (GRH_SIZE + DATAGRAM), GRH_SIZE + DATAGRAM);
	for (int i = 0; i < count; i++)
		post(A, IBV_WR_SEND_WITH_IMM, .len = DATAGRAM, .imm = i);
	/* A qdisc runs on any CPU, and veth keeps no order between CPUs. */
	for (int i = 0; i < count; i++) {
		uint32_t number = be32toh(expect_ok(B->recv_cq, i).imm_data);

		ASSERT_GT(count, number);
		ASSERT_FALSE(arrived[number]);
		arrived[number] = true;
	}
}

TEST_HARNESS_MAIN
