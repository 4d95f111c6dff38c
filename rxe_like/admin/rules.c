// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fault rules over netlink. */
#include "admin/netlink.h"
#include "core/port.h"
#include "queue/wqe.h"

#define A(name)		BIT_ULL(RXE_LIKE_A_##name)
#define ANY_RULE	(A(DEV) | A(ACTION) | A(QPN) | A(PID) | A(AFTER) | A(COUNT) | A(EVERY) | \
			 A(PROBABILITY) | A(SEED))
#define ON_MESSAGES	(A(DIRECTION) | A(OP) | A(WR_OPCODE))
#define RANGE		(A(ADDRESS) | A(LENGTH))
#define ON_REQUESTS	(ON_MESSAGES | RANGE | A(WR_ID))
#define ON_PACKETS	(ON_MESSAGES | RANGE | A(BTH_OPCODE))

/* The attributes of each action, besides those of any rule. */
static const struct {
	u64 needs, takes;
} actions[] = {
	[RXE_LIKE_ACTION_DROP]		= { 0, ON_PACKETS },
	[RXE_LIKE_ACTION_DELAY]		= { A(DELAY_US), ON_PACKETS },
	[RXE_LIKE_ACTION_DUPLICATE]	= { 0, ON_PACKETS },
	[RXE_LIKE_ACTION_REORDER]	= { 0, ON_PACKETS | A(DELAY_US) },
	[RXE_LIKE_ACTION_CORRUPT]	= { 0, ON_PACKETS },
	[RXE_LIKE_ACTION_RNR]		= { 0, ON_MESSAGES },
	[RXE_LIKE_ACTION_COMPLETE]	= { A(STATUS), ON_REQUESTS | A(EXECUTED) },
	[RXE_LIKE_ACTION_HOLD]		= { 0, ON_REQUESTS | A(DELAY_US) },
	[RXE_LIKE_ACTION_FAIL]		= { A(VERB), A(ERRNO) },
};

#define FIELD(name, member) { RXE_LIKE_A_##name, offsetof(struct rl_rule, member), \
			      sizeof_field(struct rl_rule, member) }

/* The attributes that are kept just as they come. The policy has checked their sizes. */
static const struct field {
	u8 attr, offset, size;
} fields[] = {
	FIELD(ACTION, fault.action),
	FIELD(DELAY_US, fault.delay_us),
	FIELD(STATUS, fault.status),
	FIELD(VERB, fault.verb),
	FIELD(ERRNO, fault.error),
	FIELD(QPN, qpn),
	FIELD(DIRECTION, direction),
	FIELD(OP, op),
	FIELD(BTH_OPCODE, bth_opcode),
	FIELD(WR_OPCODE, wr_opcode),
	FIELD(WR_ID, wr_id),
	FIELD(AFTER, after),
	FIELD(COUNT, count),
	FIELD(EVERY, every),
	FIELD(PROBABILITY, probability),
	FIELD(SEED, seed),
};

static void parse(struct rl_rule *rule, struct nlattr **attrs)
{
	const struct field *field;
	int type;

	/* An attribute that has no bit of its own counts as UNSPEC, which no action takes. */
	for (type = 1; type <= RXE_LIKE_A_MAX; type++)
		if (attrs[type])
			rule->given |= type < BITS_PER_LONG_LONG ? BIT_ULL(type) : A(UNSPEC);
	rule->fault.executed = nla_get_flag(attrs[RXE_LIKE_A_EXECUTED]);
	rule->fault.error = ENOMEM;
	for (field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (attrs[field->attr])
			nla_memcpy((void *)rule + field->offset, attrs[field->attr], field->size);
	if (rule->fault.action == RXE_LIKE_ACTION_COMPLETE && !rule->direction)
		rule->direction = RXE_LIKE_TX;
}

static int check(const struct rl_rule *rule, struct genl_info *info)
{
	u64 needs = A(ACTION) | actions[rule->fault.action].needs;

	if (needs & ~rule->given)
		return rl_nl_refuse(info, -EINVAL,
				    "the rule lacks its action or that one's argument");
	if (rule->given & ~(ANY_RULE | needs | actions[rule->fault.action].takes))
		return rl_nl_refuse(info, -EINVAL, "an option does not apply to this action");
	if (rule->fault.action == RXE_LIKE_ACTION_RNR && rule->direction == RXE_LIKE_TX)
		return rl_nl_refuse(info, -EINVAL, "RNR applies to arriving messages only");
	if (rule->direction == RXE_LIKE_RX && rule->given & (A(EXECUTED) | RANGE) &&
	    actions[rule->fault.action].takes & A(WR_ID))
		return rl_nl_refuse(info, -EINVAL, "an option does not apply to receives");
	if (rule->every && rule->given & A(PROBABILITY))
		return rl_nl_refuse(info, -EINVAL,
				    "a rule has a period or a probability, not both");
	if (rule->probability > RXE_LIKE_PPB || rule->fault.delay_us > RXE_LIKE_MAX_DELAY_US ||
	    rule->qpn > RL_QPN_MASK)
		return rl_nl_refuse(info, -ERANGE, "the probability, delay or QPN is too large");
	return 0;
}

/* An exact opcode implies its kind, and the packets that it is sent as. */
static int expand_wr_opcode(struct rl_rule *rule, struct genl_info *info)
{
	static const struct rl_wqe_rules any = {
		.qp_type = IB_QPT_RC, .kernel = true, .atomics = true,
	};
	const struct rl_wr_type *type = rl_wr_type(rule->wr_opcode, &any);
	int i;

	if (!(rule->given & A(WR_OPCODE)))
		return 0;
	if (!type || rule->op)
		return rl_nl_refuse(info, -EINVAL, "the opcode is unknown, or has its kind too");
	rule->op = type->kind;
	rule->given |= A(OP);
	for (i = 0; i < ARRAY_SIZE(type->bth_opcode); i++)
		rule->wr_operations |= BIT(type->bth_opcode[i] & RL_OPCODE_OPERATION);
	return 0;
}

static int find_process(struct rl_rule *rule, struct genl_info *info)
{
	if (!info->attrs[RXE_LIKE_A_PID])
		return 0;
	rule->pid = find_get_pid(nla_get_u32(info->attrs[RXE_LIKE_A_PID]));
	return rule->pid ? 0 : rl_nl_refuse(info, -ESRCH, "no such process");
}

/* Takes over @rule. The reply is made first, so that no rule is added without one. */
static int add_and_reply(struct rl_rule *rule, struct genl_info *info)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size(sizeof(u32)), GFP_KERNEL);
	void *header = reply ? genlmsg_put_reply(reply, info, &rl_family, 0,
						 RXE_LIKE_CMD_FAULT_ADD) : NULL;
	struct nlattr *id = header ? nla_reserve(reply, RXE_LIKE_A_RULE_ID, sizeof(u32)) : NULL;
	int err = id ? rl_rule_add(&rl_nl_dev(info)->faults, rule, nla_data(id)) : -ENOMEM;

	if (err) {
		if (err == -ENOSPC)
			GENL_SET_ERR_MSG(info, "the device has as many rules as it can hold");
		nlmsg_free(reply);
		rl_rule_free(rule);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

int rl_nl_add_rule(struct sk_buff *skb, struct genl_info *info)
{
	struct rl_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL_ACCOUNT);
	int err;

	if (!rule)
		return -ENOMEM;
	parse(rule, info->attrs);
	err = check(rule, info) ?: expand_wr_opcode(rule, info) ?:
	      rl_nl_parse_range(info, &rule->range) ?: find_process(rule, info);
	if (!err)
		return add_and_reply(rule, info);
	rl_rule_free(rule);
	return err;
}

int rl_nl_clear_rules(struct sk_buff *skb, struct genl_info *info)
{
	u32 id = rl_nla_u32(info->attrs[RXE_LIKE_A_RULE_ID]);
	struct rl_dev *dev = rl_nl_dev(info);

	if (!id)
		rl_port_force_down(dev, false);
	return rl_rules_clear(&dev->faults, id) ? rl_nl_refuse(info, -ENOENT, "no such rule") : 0;
}

static bool put_rule(struct sk_buff *msg, const struct rl_rule *rule)
{
	const struct field *field;

	for (field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if (rule->given & BIT_ULL(field->attr) &&
		    nla_put_64bit(msg, field->attr, field->size, (const void *)rule + field->offset,
				  RXE_LIKE_A_PAD))
			return true;
	return (rule->pid && nla_put_u32(msg, RXE_LIKE_A_PID, pid_vnr(rule->pid))) ||
	       rl_put_range(msg, &rule->range) ||
	       (rule->fault.executed && nla_put_flag(msg, RXE_LIKE_A_EXECUTED)) ||
	       nla_put_u32(msg, RXE_LIKE_A_RULE_ID, rule->fault.id) ||
	       rl_nla_put_u64(msg, RXE_LIKE_A_SEEN, rule->seen) ||
	       rl_nla_put_u64(msg, RXE_LIKE_A_FIRED, rule->fired);
}

int rl_nl_dump_rules(struct rl_dump *dump)
{
	struct rl_rule rule;
	int err = 0;

	while (!err && rl_rule_next(&dump->dev->faults, *dump->cursor, &rule)) {
		/* These give away the layout of some program's memory. */
		if (!dump->privileged) {
			rule.given &= ~BIT_ULL(RXE_LIKE_A_WR_ID);
			rule.range.length = 0;
		}
		err = rl_dump_begin(dump) ?: rl_dump_end(dump, put_rule(dump->msg, &rule));
		if (!err)
			*dump->cursor = rule.fault.id;
		put_pid(rule.pid);
	}
	return err;
}
