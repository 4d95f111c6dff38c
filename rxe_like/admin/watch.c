// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Watches over netlink. A watch belongs to the socket that started it, and ends with that. */
#include <linux/notifier.h>

#include "admin/netlink.h"
#include "compat.h"
#include "core/watch.h"

/* More than the longest message, so that a record is taken only if it can be sent. */
#define RECORD_ROOM (512 + sizeof(struct rl_access))

int rl_nl_start_watch(struct sk_buff *skb, struct genl_info *info)
{
	struct rl_dev *dev = rl_nl_dev(info);
	struct rl_owner viewer;
	struct rl_watch *watch;
	struct rl_range range;
	int err = rl_nl_parse_range(info, &range);

	if (err)
		return err;
	if (!rl_nl_viewer(skb, &viewer))
		return rl_nl_refuse(info, -EPERM, "another user has opened this socket");
	watch = kvzalloc(sizeof(*watch), GFP_KERNEL_ACCOUNT);
	if (!watch)
		return -ENOMEM;
	watch->sock = NETLINK_CB(skb).sk;
	watch->instance = dev->instance;
	watch->range = range;
	watch->viewer = viewer;
	rl_owner_hold(&viewer);
	/* Records show what the memory held, which is more than a capture of packets would. */
	watch->all_users = rl_nl_is_privileged(skb, dev) && netlink_capable(skb, CAP_SYS_PTRACE);
	watch->changes_only = nla_get_flag(info->attrs[RXE_LIKE_A_CHANGES]);

	err = rl_watch_add(watch);
	if (!err)
		return 0;
	rl_watch_free(watch);
	return err == -EEXIST ? rl_nl_refuse(info, err, "this socket has a watch already") :
				rl_nl_refuse(info, err, "too many watches are running; end one");
}

/* Puts a u64 for each word of @access. They lie @stride words apart. */
static bool put_words(struct sk_buff *msg, int type, const struct rl_access *access,
		      const u64 *first, size_t stride)
{
	u32 count = access->wr_opcode == IB_WR_RDMA_WRITE ? 1 :
							    rxe_like_words(access->range.length);
	u64 words[RXE_LIKE_MAX_WORDS];
	u32 i;

	for (i = 0; i < count; i++)
		words[i] = first[i * stride];
	return nla_put_64bit(msg, type, count * sizeof(u64), words, RXE_LIKE_A_PAD);
}

static bool put_operands(struct sk_buff *msg, const struct rl_access *access)
{
	const struct rxe_like_operands *op = access->atomic;
	size_t stride = sizeof(*op) / sizeof(u64);
	u8 opcode = access->wr_opcode;

	if (opcode == IB_WR_RDMA_WRITE)
		return rl_nla_put_u64(msg, RXE_LIKE_A_WORD, access->word);
	if (opcode == IB_WR_ATOMIC_WRITE)
		return false;
	if (put_words(msg, RXE_LIKE_A_COMPARE_ADD, access, &op->compare_add, stride) ||
	    put_words(msg, RXE_LIKE_A_COMPARE_ADD_MASK, access, &op->compare_add_mask, stride))
		return true;
	if (opcode == IB_WR_ATOMIC_FETCH_AND_ADD || opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD)
		return false;
	return put_words(msg, RXE_LIKE_A_SWAP, access, &op->swap, stride) ||
	       put_words(msg, RXE_LIKE_A_SWAP_MASK, access, &op->swap_mask, stride);
}

static bool put_access(struct sk_buff *msg, const struct rl_access *access)
{
	return rl_nla_put_u64(msg, RXE_LIKE_A_TIME_NS, access->time_ns) ||
	       nla_put_u8(msg, RXE_LIKE_A_WR_OPCODE, access->wr_opcode) ||
	       rl_put_range(msg, &access->range) ||
	       nla_put_u32(msg, RXE_LIKE_A_RKEY, access->rkey) ||
	       put_operands(msg, access) ||
	       put_words(msg, RXE_LIKE_A_OLD, access, access->change.old, 1) ||
	       put_words(msg, RXE_LIKE_A_NEW, access, access->change.new, 1) ||
	       nla_put_u32(msg, RXE_LIKE_A_QPN, access->qpn) ||
	       nla_put_in6_addr(msg, RXE_LIKE_A_PEER, &access->peer) ||
	       nla_put_u32(msg, RXE_LIKE_A_PEER_QPN, access->peer_qpn) ||
	       nla_put_u32(msg, RXE_LIKE_A_PSN, access->psn);
}

/* A dump ends after as many records as a watch can hold, or steady traffic would never let it. */
int rl_nl_dump_watch(struct rl_dump *dump)
{
	struct sk_buff *msg = dump->msg;
	struct rl_watch_record record;
	int ret = 0;

	for (; !ret && *dump->cursor <= RXE_LIKE_WATCH_RECORDS; ++*dump->cursor) {
		if (skb_tailroom(msg) < RECORD_ROOM)
			return -EMSGSIZE;
		ret = rl_watch_take(dump->dev, NETLINK_CB(dump->cb->skb).sk, &record);
		if (ret <= 0)
			break;
		ret = rl_dump_begin(dump) ?:
		      rl_dump_end(dump, record.lost ?
				  rl_nla_put_u64(msg, RXE_LIKE_A_LOST, record.lost) :
				  put_access(msg, &record.access));
	}
	return ret;
}

static int socket_released(struct notifier_block *block, unsigned long event, void *data)
{
	const struct netlink_notify *socket = data;

	if (event == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC && rl_watches_exist())
		rl_watches_remove(false);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = socket_released };

int rl_nl_watches_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

/* The family is gone, so no watch can start. */
void rl_nl_watches_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
	rl_watches_remove(true);
	rcu_barrier();
}
