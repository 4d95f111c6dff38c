// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Converts between the module's netlink attributes and JSON, through one table of their types. */
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "netlink/attrs.h"
#include "util/number.h"
#include "util/text.h"
#include "util/vocabulary.h"

typedef void decode_fn(struct json_object *object, const char *key, const struct nlattr *attr);

/* An attribute is either a number of @size bytes, or is converted by @decode. */
struct attr_type {
	struct field field;
	size_t size;
	decode_fn *decode;
};

static void decode_text(struct json_object *object, const char *key, const struct nlattr *attr)
{
	char *text = text_escape(mnl_attr_get_str(attr));

	put_text(object, key, text);
	free(text);
}

static void decode_gid(struct json_object *object, const char *key, const struct nlattr *attr)
{
	put_gid(object, key, mnl_attr_get_payload(attr));
}

static void decode_flag(struct json_object *object, const char *key, const struct nlattr *attr)
{
	json_object_object_add(object, key, json_object_new_boolean(!!attr));
}

static void decode_limits(struct json_object *object, const char *key, const struct nlattr *nest)
{
	struct json_object *limits = json_object_new_object();
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest) {
		const char *name = name_of(&limit_names, mnl_attr_get_type(attr));

		if (name)
			put_number(limits, name, mnl_attr_get_u32(attr));
	}
	json_object_object_add(object, key, limits);
}

static void decode_values(struct json_object *object, const char *key, const struct nlattr *attr)
{
	struct json_object *values = json_object_new_array();
	const char *raw = mnl_attr_get_payload(attr);
	uint64_t value;

	for (size_t at = 0; at + sizeof(value) <= mnl_attr_get_payload_len(attr);
	     at += sizeof(value)) {
		memcpy(&value, raw + at, sizeof(value));
		json_object_array_add(values, json_object_new_uint64(value));
	}
	json_object_object_add(object, key, values);
}

static void decode_words(struct json_object *object, const char *key, const struct nlattr *attr)
{
	__u64 words[RXE_LIKE_MAX_WORDS] = {};

	memcpy(words, mnl_attr_get_payload(attr), MIN(sizeof(words),
						      mnl_attr_get_payload_len(attr)));
	put_words(object, key, words);
}

static const struct attr_type types[RXE_LIKE_A_MAX + 1] = {
	[RXE_LIKE_A_DEV]		= { { "device" }, .decode = decode_text },
	[RXE_LIKE_A_NETDEV]		= { { "netdev" }, .decode = decode_text },
	[RXE_LIKE_A_PORT_ACTIVE]	= { { "port", .names = &port_names }, 1 },
	[RXE_LIKE_A_LOOPBACK_WIRE]	= { { "loopback", .names = &loopback_names }, 1 },
	[RXE_LIKE_A_SHORTCUT]		= { { "shortcut", .names = &shortcut_names }, 1 },
	[RXE_LIKE_A_BATCH]		= { { "batch", .names = &batch_names }, 1 },
	[RXE_LIKE_A_PROFILE]		= { { "profile" }, .decode = decode_text },
	[RXE_LIKE_A_LIMITS]		= { { "limits" }, .decode = decode_limits },
	[RXE_LIKE_A_TX_PACKETS]		= { { "tx_packets" }, 8 },
	[RXE_LIKE_A_TX_BYTES]		= { { "tx_bytes" }, 8 },
	[RXE_LIKE_A_RX_PACKETS]		= { { "rx_packets" }, 8 },
	[RXE_LIKE_A_RX_BYTES]		= { { "rx_bytes" }, 8 },
	[RXE_LIKE_A_FAILURES]		= { { "failures" }, 8 },
	[RXE_LIKE_A_QPN]		= { { "qp" }, 4 },
	[RXE_LIKE_A_PID]		= { { "pid" }, 4 },
	[RXE_LIKE_A_COMM]		= { { "comm" }, .decode = decode_text },
	[RXE_LIKE_A_QP_TYPE]		= { { "type", .names = &qp_type_names }, 1 },
	[RXE_LIKE_A_QP_STATE]		= { { "state", .names = &qp_state_names }, 1 },
	[RXE_LIKE_A_PEER]		= { { "peer" }, .decode = decode_gid },
	[RXE_LIKE_A_PEER_QPN]		= { { "peer_qp" }, 4 },
	[RXE_LIKE_A_RULE_ID]		= { { "id" }, 4 },
	[RXE_LIKE_A_ACTION]		= { { "action", .names = &action_names }, 1 },
	[RXE_LIKE_A_DIRECTION]		= { { "direction", .names = &direction_names }, 1 },
	[RXE_LIKE_A_OP]			= { { "opcode", .names = &opcode_names }, 1 },
	[RXE_LIKE_A_BTH_OPCODE]		= { { "bth_opcode", FORM_HEX }, 1 },
	[RXE_LIKE_A_AFTER]		= { { "after" }, 8 },
	[RXE_LIKE_A_COUNT]		= { { "count" }, 8 },
	[RXE_LIKE_A_EVERY]		= { { "every" }, 4 },
	[RXE_LIKE_A_PROBABILITY]	= { { "probability", FORM_PPB }, 4 },
	[RXE_LIKE_A_SEED]		= { { "seed" }, 8 },
	[RXE_LIKE_A_DELAY_US]		= { { "delay_us" }, 4 },
	[RXE_LIKE_A_STATUS]		= { { "status", .names = &status_names }, 1 },
	[RXE_LIKE_A_VERB]		= { { "verb", .names = &verb_names }, 1 },
	[RXE_LIKE_A_ERRNO]		= { { "errno", FORM_ERRNO }, 4 },
	[RXE_LIKE_A_SEEN]		= { { "seen" }, 8 },
	[RXE_LIKE_A_FIRED]		= { { "fired" }, 8 },
	[RXE_LIKE_A_EVENT]		= { { "event", .names = &event_names }, 1 },
	[RXE_LIKE_A_CQN]		= { { "cq" }, 4 },
	[RXE_LIKE_A_SEQ]		= { { "seq" }, 8 },
	[RXE_LIKE_A_TIME_NS]		= { { "time_ns" }, 8 },
	[RXE_LIKE_A_REASON]		= { { "vendor_err" }, 1 },
	[RXE_LIKE_A_VALUES]		= { { "values" }, .decode = decode_values },
	[RXE_LIKE_A_TIMES]		= { { "times" }, 8 },
	[RXE_LIKE_A_REPORTED]		= { { "reported" }, .decode = decode_flag },
	[RXE_LIKE_A_INBOUND]		= { { "inbound" }, .decode = decode_flag },
	[RXE_LIKE_A_KEY_DEV]		= { { "key_device" }, .decode = decode_text },
	[RXE_LIKE_A_INSTANCE]		= { { "instance" }, 8 },
	[RXE_LIKE_A_IFINDEX]		= { { "ifindex" }, 4 },
	[RXE_LIKE_A_NETNS]		= { { "netns" }, 4 },
	[RXE_LIKE_A_NOT_ETHERNET]	= { { "not_ethernet" }, .decode = decode_flag },
	[RXE_LIKE_A_HARDWARE_DEV]	= { { "hardware_device" }, .decode = decode_text },
	[RXE_LIKE_A_WR_OPCODE]		= { { "wr_opcode", .names = &wr_opcode_names }, 1 },
	[RXE_LIKE_A_WR_ID]		= { { "wr_id", FORM_HEX }, 8 },
	[RXE_LIKE_A_ADDRESS]		= { { "address", FORM_HEX }, 8 },
	[RXE_LIKE_A_LENGTH]		= { { "length" }, 8 },
	[RXE_LIKE_A_EXECUTED]		= { { "executed" }, .decode = decode_flag },
	[RXE_LIKE_A_PSN]		= { { "psn" }, 4 },
	[RXE_LIKE_A_LOST]		= { { "lost" }, 8 },
	[RXE_LIKE_A_RKEY]		= { { "rkey", FORM_HEX }, 4 },
	[RXE_LIKE_A_COMPARE_ADD]	= { { "compare_add" }, .decode = decode_words },
	[RXE_LIKE_A_COMPARE_ADD_MASK]	= { { "compare_add_mask" }, .decode = decode_words },
	[RXE_LIKE_A_SWAP]		= { { "swap" }, .decode = decode_words },
	[RXE_LIKE_A_SWAP_MASK]		= { { "swap_mask" }, .decode = decode_words },
	[RXE_LIKE_A_WORD]		= { { "word", FORM_HEX }, 8 },
	[RXE_LIKE_A_OLD]		= { { "old" }, .decode = decode_words },
	[RXE_LIKE_A_NEW]		= { { "new" }, .decode = decode_words },
};

/* An attribute that is no number is taken for a flag, which has no @value. */
void attr_put(struct nlmsghdr *message, enum rxe_like_attr type, uint64_t value)
{
	if (!types[type].size)
		mnl_attr_put(message, type, 0, "");
	else if (types[type].size == 1)
		mnl_attr_put_u8(message, type, value);
	else if (types[type].size == 4)
		mnl_attr_put_u32(message, type, value);
	else
		mnl_attr_put_u64(message, type, value);
}

/* @text is the value of --address. */
void attr_put_range(struct nlmsghdr *message, const char *text)
{
	struct range range = parse_range("--address", text);

	attr_put(message, RXE_LIKE_A_ADDRESS, range.address);
	attr_put(message, RXE_LIKE_A_LENGTH, range.length);
}

static uint64_t attr_get(const struct nlattr *attr, size_t size)
{
	if (size == 1)
		return mnl_attr_get_u8(attr);
	return size == 4 ? mnl_attr_get_u32(attr) : mnl_attr_get_u64(attr);
}

/* Adds the attributes to @object. It skips those that only a newer module knows. */
void attrs_decode(const struct nlmsghdr *message, struct json_object *object)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		const struct attr_type *type;

		if (mnl_attr_get_type(attr) > RXE_LIKE_A_MAX)
			continue;
		type = &types[mnl_attr_get_type(attr)];
		if (type->decode)
			type->decode(object, type->field.key, attr);
		else if (type->size)
			put_field(object, &type->field, attr_get(attr, type->size));
	}
}
