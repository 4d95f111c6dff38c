// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* UD, multicast and UC. */
#include <arpa/inet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include "command.h"
#include "fixture.h"

#define PORT_MTU	4096
#define MULTICAST_QPN	0xffffff
/* UDP header, BTH, DETH and ICRC */
#define UD_OVERHEAD	(8 + 12 + 8 + 4)

static uint16_t ones_complement_sum(const uint16_t *words, int count)
{
	uint32_t sum = 0;

	while (count--)
		sum += *words++;
	sum = (sum & 0xffff) + (sum >> 16);
	return sum + (sum >> 16);
}

/* @len is a multiple of 4, so there is no padding. */
static void check_grh(const uint8_t *grh, const struct endpoint *from, uint32_t len)
{
	const struct ibv_global_route *route = &from->attr.ah_attr.grh;
	const struct iphdr *ip4 = (const void *)(grh + 20);
	const struct ip6_hdr *ip6 = (const void *)grh;

	if (from->opts.ipv6) {
		check(ntohl(ip6->ip6_flow) >> 20 == (0x600U | route->traffic_class));
		check(ntohs(ip6->ip6_plen) == len + UD_OVERHEAD);
		check(ip6->ip6_nxt == IPPROTO_UDP && ip6->ip6_hlim == route->hop_limit);
		check(!memcmp(&ip6->ip6_src, &from->gid, 16));
		check(!memcmp(&ip6->ip6_dst, &route->dgid, 16));
		return;
	}
	check(ip4->version == 4 && ip4->ihl == 5 && ip4->tos == route->traffic_class);
	check(ntohs(ip4->tot_len) == sizeof(*ip4) + len + UD_OVERHEAD);
	check(ip4->protocol == IPPROTO_UDP && ip4->ttl == route->hop_limit);
	check(!memcmp(&ip4->saddr, from->gid.raw + 12, 4));
	check(!memcmp(&ip4->daddr, route->dgid.raw + 12, 4));
	check(ones_complement_sum((const void *)ip4, sizeof(*ip4) / 2) == 0xffff);
}

CONNECTED_FIXTURE(ud);
PATH_VARIANTS(ud, .type = IBV_QPT_UD, .send_ops = IBV_QP_EX_WITH_SEND);
VARIANT(ud, srq_loopback_ipv6, .type = IBV_QPT_UD, .send_ops = IBV_QP_EX_WITH_SEND, .srq = true,
	.one_device = true, .ipv6 = true, .mthca = true);

TEST_F(ud, sizes)
{
	static const uint32_t sizes[] = { 0, 1, 2, 3, 1025, PORT_MTU };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		transfer(A, IBV_WR_SEND, sizes[i]);
		transfer(B, IBV_WR_SEND_WITH_IMM, sizes[i]);
	}
	post(A, IBV_WR_SEND, .id = 1, .len = PORT_MTU + 1);
	expect_error(A->cq, 1, IBV_WC_LOC_LEN_ERR, WR_LENGTH);
}

TEST_F(ud, grh_leads_back_to_the_sender)
{
	struct ibv_wc wc;

	A->attr.ah_attr.grh.traffic_class = 0x68;
	ep_aim(A, B);
	wc = transfer(A, IBV_WR_SEND, 100);
	EXPECT_EQ(IBV_WC_GRH, wc.wc_flags & IBV_WC_GRH);
	EXPECT_EQ(A->qp->qp_num, wc.src_qp);
	EXPECT_EQ(A->opts.ipv6 ? 0 : 2, wc.sl);
	EXPECT_EQ(0, wc.pkey_index);
	check_grh(B->buf, A, 100);

	ASSERT_EQ(0, ibv_destroy_ah(B->ah));
	B->ah = ibv_create_ah_from_wc(B->pd, &wc, (struct ibv_grh *)B->buf, 1);
	ASSERT_NE(NULL, B->ah);
	transfer(B, IBV_WR_SEND, 100);
}

TEST_F(ud, qkey)
{
	post_recv(B, 1, 0, 100);
	perform(A, IBV_WR_SEND, .len = 8, .qkey = QKEY + 1);
	expect_no_wc(B->cq);
	/* The top bit means the sending QP's own. */
	perform(A, IBV_WR_SEND, .len = 16, .qkey = 0x80000000);
	EXPECT_EQ(GRH_SIZE + 16, expect_ok(B->cq, 1).byte_len);
}

TEST_F(ud, receiver_survives_trouble)
{
	uint64_t dropped = read_counter(ep_device(B), "out_of_buffer");

	fill_pattern(A->buf, 64, 1);
	perform(A, IBV_WR_SEND, .len = 64);
	wait_until(read_counter(ep_device(B), "out_of_buffer") == dropped + 1);

	post_recv(B, 1, 0, GRH_SIZE + 63);
	perform(A, IBV_WR_SEND, .len = 64);
	expect_why(B, "receive_too_small");
	expect_no_wc(B->cq);
	EXPECT_TRUE(is_zero(B->buf, 200));
	perform(A, IBV_WR_SEND, .len = 63);
	EXPECT_EQ(GRH_SIZE + 63, expect_ok(B->cq, 1).byte_len);
	transfer(A, IBV_WR_SEND, 64);
}

TEST_F(ud, bad_requests)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND_WITH_INV, IBV_WR_LOCAL_INV,
	};

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		post(A, opcodes[i], .id = i, .len = 8);
		expect_error(A->cq, i, IBV_WC_LOC_QP_OP_ERR, WR_OPCODE);
		ep_move(A, IBV_QPS_RTS);
	}
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_FETCH_ADD));

	ASSERT_EQ(0, ibv_destroy_ah(A->ah));
	A->ah = ibv_create_ah(ibv_alloc_pd(A->ctx), &A->attr.ah_attr);
	post_recv(B, 0, 0, 100);
	post(A, IBV_WR_SEND, .id = 9, .len = 8);
	expect_error(A->cq, 9, IBV_WC_LOC_QP_OP_ERR, WR_AH);
	expect_no_wc(B->cq);
}

TEST_F(ud, builder)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(A->qp);

	post_recv(B, 1, 0, 100);
	ibv_wr_start(qp);
	qp->wr_id = 2;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_send(qp);
	ibv_wr_set_ud_addr(qp, A->ah, B->qp->qp_num, QKEY);
	ibv_wr_set_inline_data(qp, "datagram", 9);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	expect_ok(A->cq, 2);
	expect_ok(B->cq, 1);
	EXPECT_STREQ("datagram", (char *)B->buf + GRH_SIZE);
}

CONNECTED_FIXTURE(multicast);
RING_VARIANTS(multicast, .type = IBV_QPT_UD, .split_cq = true);

static union ibv_gid group_of(const struct endpoint *ep)
{
	union ibv_gid gid;

	inet_pton(AF_INET6, ep->opts.ipv6 ? "ff0e::db8:1:203" : "::ffff:233.252.0.3", &gid);
	return gid;
}

/* Whether the device's netdev listens to the group's Ethernet address. */
static bool netdev_joined(const struct endpoint *ep)
{
	const char *mac = ep->opts.ipv6 ? "333300010203" : "01005e7c0003";
	FILE *groups = fopen("/proc/net/dev_mcast", "r");
	bool found = false;
	char line[128];

	check(groups);
	while (fgets(line, sizeof(line), groups))
		found |= strstr(line, ep_device(ep)) && strstr(line, mac);
	fclose(groups);
	return found;
}

TEST_F(multicast, reaches_every_member_once)
{
	union ibv_gid group = group_of(A);
	struct endpoint b2;

	ep_open(&b2, DEV_B, &variant->opts);
	ep_ready(&b2);
	struct endpoint *members[] = { A, B, &b2 };

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, ibv_attach_mcast(members[i]->qp, &group, 0));
		post_recv(members[i], 1, 4096, 1000);
		post_recv(members[i], 2, 8192, 1000);
	}
	ep_aim_at(A, &group, MULTICAST_QPN);
	fill_pattern(A->buf, 100, 1);
	perform(A, IBV_WR_SEND, .len = 100);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(A->qp->qp_num, expect_ok(members[i]->recv_cq, 1).src_qp);
		check_grh(members[i]->buf + 4096, A, 100);
		EXPECT_TRUE(has_pattern(members[i]->buf + 4096 + GRH_SIZE, 100, 1));
	}

	ASSERT_EQ(0, ibv_detach_mcast(A->qp, &group, 0));
	ASSERT_EQ(0, ibv_detach_mcast(B->qp, &group, 0));
	perform(A, IBV_WR_SEND, .len = 8);
	EXPECT_EQ(GRH_SIZE + 8, expect_ok(b2.recv_cq, 2).byte_len);
	expect_no_wc(A->recv_cq);
	expect_no_wc(B->recv_cq);
}

TEST_F(multicast, ethernet_group_follows_the_members)
{
	union ibv_gid group = group_of(B);
	struct endpoint b2;

	ep_open(&b2, DEV_B, &variant->opts);
	/* The last test's members may still be leaving. */
	wait_until(!netdev_joined(B));
	ASSERT_EQ(0, ibv_attach_mcast(B->qp, &group, 0));
	ASSERT_EQ(0, ibv_attach_mcast(b2.qp, &group, 0));
	EXPECT_TRUE(netdev_joined(B));
	EXPECT_FALSE(netdev_joined(A));
	EXPECT_EQ(EBUSY, ibv_destroy_qp(B->qp));

	ASSERT_EQ(0, ibv_detach_mcast(B->qp, &group, 0));
	EXPECT_EQ(EINVAL, ibv_detach_mcast(B->qp, &group, 0));
	EXPECT_TRUE(netdev_joined(B));
	ASSERT_EQ(0, ibv_detach_mcast(b2.qp, &group, 0));
	EXPECT_FALSE(netdev_joined(B));
	EXPECT_EQ(EINVAL, ibv_attach_mcast(B->qp, &A->gid, 0));
}

#define SPARE "rlspare"

FIXTURE(spare_link) {
	struct endpoint a;
};

FIXTURE_SETUP(spare_link)
{
	run("ip link add " SPARE " up type dummy && ip address add 198.51.100.1/24 dev " SPARE);
	run("rdma link add " SPARE " type rxe_like netdev " SPARE);
	ep_open(A, SPARE, &(struct ep_opts){ .type = IBV_QPT_UD });
}

FIXTURE_TEARDOWN_PARENT(spare_link)
{
	run("rdma link delete " SPARE " && ip link delete " SPARE);
}

/* IPv6 forgets a netdev whose MTU is too small, and joins its own groups afresh. */
TEST_F(spare_link, detach_leaves_only_what_it_joined)
{
	union ibv_gid all_nodes;

	inet_pton(AF_INET6, "ff02::1", &all_nodes);
	ASSERT_EQ(0, ibv_attach_mcast(A->qp, &all_nodes, 0));
	run("ip link set " SPARE " mtu 1200 && ip link set " SPARE " mtu 1500");
	ASSERT_EQ(0, ibv_detach_mcast(A->qp, &all_nodes, 0));
	run("ip -6 maddress show dev " SPARE " | grep -qw ff02::1");
}

CONNECTED_FIXTURE(uc);
PATH_VARIANTS(uc, .type = IBV_QPT_UC);

TEST_F(uc, sizes)
{
	static const uint32_t sizes[] = { 0, 1, 1024, 1025, 20000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		for (enum ibv_wr_opcode op = IBV_WR_RDMA_WRITE; op <= IBV_WR_SEND_WITH_IMM; op++)
			transfer(A, op, sizes[i]);
}

TEST_F(uc, has_no_reads_or_atomics)
{
	for (enum ibv_wr_opcode op = IBV_WR_RDMA_READ; op <= IBV_WR_ATOMIC_FETCH_AND_ADD; op++) {
		post(A, op, .id = op, .len = 8);
		expect_error(A->cq, op, IBV_WC_LOC_QP_OP_ERR, WR_OPCODE);
		ep_move(A, IBV_QPS_RTS);
	}
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_CMP_SWP));
}

TEST_F(uc, drops_what_it_cannot_place)
{
	uint64_t dropped = read_counter(ep_device(B), "out_of_buffer");

	fill_pattern(A->buf, 3000, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 3000, .remote_offset = 8192, .rkey = B->mr->rkey ^ 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 3000, .remote_offset = 65536 - 2999);
	perform(A, IBV_WR_SEND, .len = 3000);
	wait_until(read_counter(ep_device(B), "out_of_buffer") > dropped);
	EXPECT_TRUE(is_zero(B->buf, 65536));
	transfer(A, IBV_WR_SEND, 3000);
}

/* More than one burst flushes. */
TEST_F(uc, leaving_sqe_sends_nothing_from_before)
{
	struct ep_opts deep = { IBV_QPT_UC, .cqe = 8191, .cap.max_send_wr = 8191 };
	struct endpoint a, b;

	ep_open_pair(&a, &b, &deep);
	ep_connect(&a, &b);
	ep_move(&a, IBV_QPS_SQD);
	post(&a, IBV_WR_RDMA_WRITE, .id = 0, .len = 8, .lkey = 0xbad);
	for (int id = 1; id < 8191; id++)
		post(&a, IBV_WR_RDMA_WRITE, .id = id);
	ep_move(&a, IBV_QPS_RTS);
	ep_move(&a, IBV_QPS_RTS);
	expect_error(a.cq, 0, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
	for (int id = 1; id < 8191; id++)
		expect_flush(a.cq, id);
}

TEST_F(uc, takes_up_any_psn)
{
	ep_move(A, IBV_QPS_RESET);
	A->attr.sq_psn = 0xffffff;
	ep_ready(A);
	transfer(A, IBV_WR_SEND, 3000);
}

TEST_F(uc, window)
{
	struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_2, 0, 64, IBV_ACCESS_REMOTE_WRITE);

	fill_pattern(A->buf, 64, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 64, .rkey = mw->rkey);
	wait_until(has_pattern(B->buf, 64, 1));
}

TEST_HARNESS_MAIN
