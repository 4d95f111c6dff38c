/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The generic netlink family, which uapi/rxe_like_netlink.h describes. */
#ifndef RL_ADMIN_NETLINK_H
#define RL_ADMIN_NETLINK_H

#include <net/genetlink.h>

#include "core/device.h"

/* The state of a dump, for one call from netlink. */
struct rl_dump {
	struct sk_buff *msg;
	struct netlink_callback *cb;
	struct nlattr **attrs;
	struct rl_dev *dev;
	bool privileged;
	u64 *cursor;		/* 0 at first, and kept between calls */
	void *header;		/* of the message being written */
};

extern struct genl_family rl_family;

/* Returns the device that a request is for. A change's privilege has been checked already. */
static inline struct rl_dev *rl_nl_dev(struct genl_info *info)
{
	return info->user_ptr[0];
}

static inline u32 rl_nla_u32(const struct nlattr *attr)
{
	return attr ? nla_get_u32(attr) : 0;
}

static inline int rl_nla_put_u64(struct sk_buff *msg, int type, u64 value)
{
	return nla_put_u64_64bit(msg, type, value, RXE_LIKE_A_PAD);
}

#define rl_nl_refuse(info, err, text) ({ GENL_SET_ERR_MSG(info, text); err; })

int rl_dump_begin(struct rl_dump *dump);
int rl_dump_end(struct rl_dump *dump, bool overflowed);
bool rl_dump_may_show(const struct rl_dump *dump, const struct rl_owner *owner);
bool rl_nl_viewer(const struct sk_buff *request, struct rl_owner *viewer);
bool rl_nl_is_privileged(const struct sk_buff *request, struct rl_dev *dev);
int rl_nl_parse_range(struct genl_info *info, struct rl_range *range);
bool rl_put_range(struct sk_buff *msg, const struct rl_range *range);
bool rl_put_subject(struct sk_buff *msg, const struct rl_subject *subject);

int rl_nl_dump_device(struct rl_dump *dump);
int rl_nl_dump_qps(struct rl_dump *dump);
int rl_nl_dump_records(struct rl_dump *dump);
int rl_nl_dump_rules(struct rl_dump *dump);
int rl_nl_dump_watch(struct rl_dump *dump);
int rl_nl_set_device(struct sk_buff *skb, struct genl_info *info);
int rl_nl_add_rule(struct sk_buff *skb, struct genl_info *info);
int rl_nl_clear_rules(struct sk_buff *skb, struct genl_info *info);
int rl_nl_raise_event(struct sk_buff *skb, struct genl_info *info);
int rl_nl_start_watch(struct sk_buff *skb, struct genl_info *info);

int rl_nl_watches_init(void);
void rl_nl_watches_exit(void);

#endif /* RL_ADMIN_NETLINK_H */
