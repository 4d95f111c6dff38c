// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Computes the values that an explanation needs but that a record does not hold as such. */
#include <endian.h>
#include <infiniband/verbs.h>
#include <stdlib.h>

#include "explain/derive.h"
#include "rxe_like_netlink.h"
#include "util/vocabulary.h"

#define TIMEOUT_UNIT_NS	4096ULL
#define TIMEOUT_MASK	31

static void put_gid_halves(struct json_object *values, const char *key, const uint64_t *raw)
{
	uint64_t gid[] = { htobe64(raw[0]), htobe64(raw[1]) };

	put_gid(values, key, gid);
}

void derive_connected_address(struct json_object *values, const uint64_t *raw)
{
	put_gid_halves(values, "connected", raw);
}

void derive_gid(struct json_object *values, const uint64_t *raw)
{
	put_gid_halves(values, "gid", raw);
}

void derive_gid_and_source(struct json_object *values, const uint64_t *raw)
{
	derive_gid(values, raw);
	put_gid_halves(values, "source", raw + 2);
}

/* The rights that were asked for and that need writable memory. */
void derive_writing_rights(struct json_object *values, const uint64_t *raw)
{
	static const struct field writing = { "writing", FORM_BITS, &access_names };

	put_field(values, &writing, raw[2] & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
					      IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND));
}

void derive_missing_qp_rights(struct json_object *values, const uint64_t *raw)
{
	static const struct field missing = { "missing", FORM_BITS, &access_names };

	put_field(values, &missing, raw[0] & ~raw[1]);
}

void derive_missing_key_rights(struct json_object *values, const uint64_t *raw)
{
	derive_missing_qp_rights(values, raw + 1);
}

void derive_excess(struct json_object *values, const uint64_t *raw)
{
	uint64_t address = raw[1], length = raw[2], start = raw[3], size = raw[4];
	bool before = address < start;

	put_number(values, "excess", before ? start - address : address - start + length - size);
	put_text(values, "past_or_before", before ? "before" : "past");
}

void derive_timeout(struct json_object *values, const uint64_t *raw)
{
	put_number(values, "timeout_us",
		   (TIMEOUT_UNIT_NS << (raw[1] & TIMEOUT_MASK)) / NSEC_PER_USEC);
}

struct injection {
	const char *effect;
	struct field argument;
};

static const struct injection injections[] = {
	[RXE_LIKE_ACTION_DROP]		= { "dropped a packet" },
	[RXE_LIKE_ACTION_DELAY]		= { "delayed a packet" },
	[RXE_LIKE_ACTION_DUPLICATE]	= { "duplicated a packet" },
	[RXE_LIKE_ACTION_REORDER]	= { "put a packet behind the next" },
	[RXE_LIKE_ACTION_CORRUPT]	= { "corrupted a packet" },
	[RXE_LIKE_ACTION_RNR]		= { "turned a message away as if no receive were posted" },
	[RXE_LIKE_ACTION_COMPLETE]	= { "completed a work request with",
					    { "status", .names = &status_names } },
	[RXE_LIKE_ACTION_HOLD]		= { "held completions back" },
	[RXE_LIKE_ACTION_FAIL]		= { "failed a call of", { "verb", .names = &verb_names } },
	[RXE_LIKE_ACTION_EVENT]		= { "raised the event",
					    { "event", .names = &event_names } },
};

void derive_injection(struct json_object *values, const uint64_t *raw)
{
	static const struct injection unknown = { "fired" };
	static const struct field action = { "action", .names = &action_names };
	static const struct field executed = { "executed", FORM_BOOL };
	const struct injection *injection = &unknown;
	const char *argument = NULL;
	char *agent, *effect;

	if (raw[1] < ARRAY_SIZE(injections) && injections[raw[1]].effect)
		injection = &injections[raw[1]];
	if (raw[0]) {
		put_number(values, "rule", raw[0]);
		put_field(values, &action, raw[1]);
	}
	if (injection->argument.key) {
		put_field(values, &injection->argument, raw[2]);
		argument = get_text(values, injection->argument.key);
	}
	if (raw[3])
		put_field(values, &executed, raw[3]);
	agent = raw[0] ? format("rule %s", get_text(values, "rule")) : format("a user");
	effect = format("%s %s %s%s", agent, injection->effect, argument ?: "",
			raw[3] ? " after it had been executed" : "");
	put_text(values, "effect", trim(effect));
	free(effect);
	free(agent);
}
