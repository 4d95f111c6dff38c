// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like why and rxe-like reason: explain failures in words. */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "explain/reasons.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "util/number.h"
#include "util/print.h"

#define FOLLOW_INTERVAL_US 100000

/* Writes the value of @key. If the record has none, writes the key in capitals. */
static void fill_in(FILE *out, const char *key, struct json_object *record)
{
	const char *text = get_text(json_object_object_get(record, "values"), key) ?:
			   get_text(record, key);

	if (text)
		fputs(text, out);
	while (!text && *key)
		fputc(toupper(*key++), out);
}

static void put_sentence(struct json_object *record, const char *key, const char *pattern)
{
	char *copy = format("%s", pattern), *rest = copy, *sentence;
	size_t size;
	FILE *out = open_memstream(&sentence, &size);

	if (!out)
		err(EXIT_FAILURE, NULL);
	fputs(strsep(&rest, "{"), out);
	while (rest) {
		fill_in(out, strsep(&rest, "}"), record);
		fputs(strsep(&rest, "{"), out);
	}
	fclose(out);
	put_text(record, key, sentence);
	free(sentence);
	free(copy);
}

/* @raw holds the record's values, or is NULL for a reason in general. */
static void put_wording(struct json_object *record, const uint64_t *raw)
{
	uint64_t reason = get_number(record, "vendor_err");
	const struct explanation *explanation = explanation_of(reason);
	const char *advice = raw && explanation->advise ? explanation->advise(record, raw) : NULL;

	put_text(record, "reason", name_of(&reason_names, reason) ?: "unknown");
	put_sentence(record, "message", explanation->sentence);
	put_sentence(record, "remedy", advice ?: explanation->remedy);
}

/* Gives the record's values their names, and adds its message and its remedy. */
static void explain(struct json_object *record)
{
	const struct explanation *explanation = explanation_of(get_number(record, "vendor_err"));
	struct json_object *numbers = json_object_object_get(record, "values");
	struct json_object *values = json_object_new_object();
	uint64_t raw[RXE_LIKE_REASON_VALUES];

	for (size_t i = 0; i < ARRAY_SIZE(raw); i++) {
		raw[i] = json_object_get_uint64(json_object_array_get_idx(numbers, i));
		if (explanation->values[i].key)
			put_field(values, &explanation->values[i], raw[i]);
	}
	if (explanation->derive)
		explanation->derive(values, raw);
	json_object_object_add(record, "values", values);
	put_wording(record, raw);
}

/* Moves what an injected fault has hit into an object of its own. */
static void gather_hit(struct json_object *record)
{
	static const char *const keys[] = {
		"opcode", "wr_opcode", "bth_opcode", "wr_id", "psn", "address", "length",
	};
	struct json_object *hit = json_object_new_object(), *value;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!json_object_object_get_ex(record, keys[i], &value))
			continue;
		json_object_object_add(hit, keys[i], json_object_get(value));
		json_object_object_del(record, keys[i]);
	}
	if (json_object_object_length(hit))
		json_object_object_add(record, "hit", hit);
	else
		json_object_put(hit);
}

/* Returns the records after *@seq, and advances it. Unless @qp is 0, keeps only that QP's. */
static struct json_object *fetch(const char *device, uint64_t *seq, uint32_t qp)
{
	struct request request;
	struct nlmsghdr *message = request_start(&request, RXE_LIKE_CMD_WHY_GET);
	struct json_object *records, *chosen = json_object_new_array();
	struct json_object *record;

	attr_put(message, RXE_LIKE_A_SEQ, *seq);
	records = request_send(message, device);
	for_each_item(record, records) {
		*seq = get_number(record, "seq");
		if (qp && get_number(record, "qp") != qp)
			continue;
		put_text(record, "device", device);
		gather_hit(record);
		explain(record);
		json_object_array_add(chosen, json_object_get(record));
	}
	json_object_put(records);
	return chosen;
}

static void print_words(struct json_object *record)
{
	struct json_object *hit = json_object_object_get(record, "hit");

	print_paragraph(get_text(record, "message"));
	if (hit) {
		printf("    It %shit:", get_number(record, "times") > 1 ? "last " : "");
		print_pairs(hit, "");
	}
	print_paragraph(get_text(record, "remedy"));
}

static void print_record(struct json_object *record)
{
	static const char *const keys[] = { "vendor_err", "qp", "pid", "comm", "peer", "peer_qp" };

	print_time(get_number(record, "time_ns"), "%F %T", 3);
	printf(" %s:", get_text(record, "reason"));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (get_text(record, keys[i]))
			printf(" %s %s", keys[i], get_text(record, keys[i]));
	if (get_text(record, "reported"))
		printf(" (reported by the program)");
	if (get_number(record, "times") > 1)
		printf(" (%s times)", get_text(record, "times"));
	putchar('\n');
	print_words(record);
}

__attribute__((noreturn))
static void follow(const char *device, uint64_t seq, uint32_t qp)
{
	for (;;) {
		struct json_object *records = fetch(device, &seq, qp);

		print_each(records, print_record);
		json_object_put(records);
		sleep_us(FOLLOW_INTERVAL_US);
	}
}

static int why(struct args *args)
{
	uint64_t seq = args_number(args, OPT_SINCE, 0, UINT64_MAX);
	uint32_t qp = args_number(args, OPT_QP, 1, MAX_QPN);
	const char *device = args_word(args);

	args_end(args);
	device = device_name(device);
	if (args->value[OPT_FOLLOW])
		follow(device, seq, qp);
	print_all(fetch(device, &seq, qp), print_record);
	return EXIT_SUCCESS;
}

const struct command why_command = {
	.summary = "explain recent failures",
	.help =
	"Usage: rxe-like why [DEVICE] [--follow] [--qp QPN] [--since N]\n"
	"\n"
	"Lists recent failures, newest last, each with its values and the likely remedy.\n"
	"\n"
	"  --follow     keep printing failures as they happen\n"
	"  --qp QPN     list only those of one QP, even if it has been destroyed\n"
	"  --since N    skip the first N failures, as 'rxe-like show' counts them\n"
	"\n"
	"Examples:\n"
	"  rxe-like why rl0\n"
	"  rxe-like why rl0 --follow --json\n",
	.options = OPT(FOLLOW) | OPT(QP) | OPT(SINCE),
	.run = why,
};

static struct json_object *describe(unsigned int reason)
{
	struct json_object *record = json_object_new_object();

	put_number(record, "vendor_err", reason);
	put_wording(record, NULL);
	return record;
}

static void print_reason(struct json_object *record)
{
	printf("%s: vendor_err %s (%#x)\n", get_text(record, "reason"),
	       get_text(record, "vendor_err"), (unsigned int)get_number(record, "vendor_err"));
	print_words(record);
}

static unsigned int parse_reason(const char *text)
{
	uint64_t number;

	if (!isdigit((unsigned char)*text))
		return name_parse(&reason_names, text);
	number = parse_number("vendor_err", text, 1, RXE_LIKE_REASON_END - 1);
	if (!name_of(&reason_names, number))
		name_refuse(&reason_names, text);
	return number;
}

static int reason(struct args *args)
{
	struct json_object *all = json_object_new_array();
	const char *text = args_word(args);

	args_end(args);
	if (text) {
		print_one(describe(parse_reason(text)), print_reason);
		return EXIT_SUCCESS;
	}
	for (unsigned int number = 0; number < reason_names.count; number++)
		if (name_of(&reason_names, number))
			json_object_array_add(all, describe(number));
	print_all(all, print_reason);
	return EXIT_SUCCESS;
}

const struct command reason_command = {
	.summary = "look up a completion's vendor_err",
	.help =
	"Usage: rxe-like reason [NUMBER | NAME]\n"
	"\n"
	"Explains one reason, or all of them. It needs no device. For the values of a\n"
	"failure that has happened, run 'rxe-like why'.\n"
	"\n"
	"Examples:\n"
	"  rxe-like reason 0x53\n"
	"  rxe-like reason key_range\n",
	.run = reason,
};
