// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Collects the findings of all processes, one for each place, and prints them. */
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "util/text.h"
#include "util/vocabulary.h"

#define PREFIX "rxe-like check: "
/* Findings are at the same place if their stacks agree in this many of the program's frames. */
#define PLACE_DEPTH 4
#define NOTES_SHOWN 4

/* A string that another process wrote. */
#define TEXT_OF(array) text_escape(format("%.*s", (int)sizeof(array), array))

static struct json_object *programs;	/* by process id */
static struct json_object *findings;	/* by their kinds and stacks */

void process_add(uint32_t pid, const char *name)
{
	char *key = format("%u", pid), *text = text_escape(name);

	programs = programs ?: json_object_new_object();
	put_text(programs, key, text);
	free(key);
	free(text);
}

static const char *program_of(uint32_t pid)
{
	return get_text(programs, format("%u", pid)) ?: "?";
}

static void put_hex(struct json_object *object, const char *key, uint64_t value)
{
	put_field(object, &(struct field){ key, FORM_HEX }, value);
}

static void put_operand(struct json_object *object, const char *key, const struct check_work *work,
			size_t offset)
{
	__u64 words[RXE_LIKE_MAX_WORDS];

	for (int i = 0; i < RXE_LIKE_MAX_WORDS; i++)
		memcpy(&words[i], (const char *)&work->operands[i] + offset, sizeof(*words));
	put_words(object, key, words);
}

#define PUT_OPERAND(object, work, name) \
	put_operand(object, #name, work, offsetof(struct rxe_like_operands, name))

static void put_operands(struct json_object *object, const struct check_work *work)
{
	bool adds = work->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ||
		    work->opcode == RXE_LIKE_WR_MASKED_FETCH_ADD;
	__u64 new[RXE_LIKE_MAX_WORDS] = {};

	PUT_OPERAND(object, work, compare_add);
	PUT_OPERAND(object, work, compare_add_mask);
	if (!adds) {
		PUT_OPERAND(object, work, swap);
		PUT_OPERAND(object, work, swap_mask);
	}
	if (work->flags & CHECK_HAS_OLD && rxe_like_is_width(work->length)) {
		rxe_like_atomic_result(adds, work->length, work->operands, work->old, new);
		put_words(object, "old", work->old);
		put_words(object, "new", new);
	}
}

/* The keys are those of rxe-like watch. */
struct json_object *work_describe(const struct check_work *work)
{
	struct json_object *object = json_object_new_object();
	char name[sizeof(work->device) + 1] = {};
	char *device = text_escape(memcpy(name, work->device, sizeof(work->device)));

	put_text(object, "device", device);
	free(device);
	put_number(object, work->flags & CHECK_ON_SRQ ? "srq" : "qp", work->queue);
	if (work->opcode == CHECK_OP_RECV)
		put_text(object, "wr_opcode", "recv");
	else
		put_field(object, &(struct field){ "wr_opcode", .names = &wr_opcode_names },
			  work->opcode);
	put_hex(object, "wr_id", work->wr_id);
	put_number(object, "length", work->length);
	put_field(object, &(struct field){ "signalled", FORM_BOOL }, work->flags & CHECK_SIGNALLED);
	if (work->flags & CHECK_REMOTE) {
		put_hex(object, "address", work->remote_addr);
		put_hex(object, "rkey", work->rkey);
	}
	if (work->flags & CHECK_ATOMIC)
		put_operands(object, work);
	if (!work->status)
		put_text(object, "status", "success");
	else if (work->status != CHECK_NO_STATUS)
		put_field(object, &(struct field){ "status", .names = &status_names },
			  work->status);
	return object;
}

static void print_call(struct json_object *call)
{
	struct json_object *frame;
	int depth = 0;

	fprintf(stderr, "  %s at:\n", get_text(call, "role"));
	for_each_item(frame, json_object_object_get(call, "stack"))
		fprintf(stderr, "    #%d %s\n", depth++, frame_text(frame));
}

static void print_request(const char *label, struct json_object *request)
{
	fprintf(stderr, "  %s: %s of %s bytes, wr_id %s, on %s %s of %s\n", label,
		get_text(request, "wr_opcode"), get_text(request, "length"),
		get_text(request, "wr_id"), get_text(request, "qp") ? "QP" : "SRQ",
		get_text(request, "qp") ?: get_text(request, "srq"), get_text(request, "device"));
}

static void print_finding(struct json_object *finding)
{
	struct json_object *call, *request = json_object_object_get(finding, "request");

	fprintf(stderr, PREFIX "%s in %s (pid %s)\n  %s\n", get_text(finding, "kind"),
		get_text(finding, "program"), get_text(finding, "pid"), get_text(finding, "what"));
	if (request)
		print_request("Request", request);
	for_each_item(request, json_object_object_get(finding, "in_flight"))
		print_request("In flight", request);
	fprintf(stderr, "  Why: %s\n  Fix: %s\n", get_text(finding, "why"),
		get_text(finding, "fix"));
	for_each_item(call, json_object_object_get(finding, "calls"))
		print_call(call);
	fputc('\n', stderr);
	fflush(stderr);
}

/* Also appends what tells their place from others to @key. */
static struct json_object *calls_of(const struct check_finding *logged, char **key)
{
	struct json_object *calls = json_object_new_array(), *call, *stack;

	for (int i = 0; i < CHECK_MAX_CALLS; i++) {
		stack = stack_get(logged->calls[i].stack);
		if (!stack)
			continue;
		call = append_object(calls);
		put_text(call, "role", TEXT_OF(logged->calls[i].role));
		json_object_object_add(call, "stack", json_object_get(stack));
		*key = format("%s\n%s", *key, stack_summary(stack, PLACE_DEPTH));
	}
	return calls;
}

static struct json_object *describe(const struct check_finding *logged, uint32_t pid)
{
	const struct kind *kind = &finding_kinds[logged->kind];
	struct json_object *finding = json_object_new_object();

	put_text(finding, "kind", kind->name);
	put_field(finding, &(struct field){ "note", FORM_BOOL }, logged->is_note);
	put_number(finding, "count", 0);
	put_text(finding, "program", program_of(pid));
	put_number(finding, "pid", pid);
	put_text(finding, "what", TEXT_OF(logged->text));
	put_text(finding, "why", kind->why);
	put_text(finding, "fix", kind->fix);
	if (logged->work.serial)
		json_object_object_add(finding, "request", work_describe(&logged->work));
	return finding;
}

static bool is_note(struct json_object *finding)
{
	return get_number(finding, "note");
}

/* Whether only the summary shows it. */
bool is_quiet(const struct check_finding *logged)
{
	return logged->is_note && logged->kind != CHECK_CRASH;
}

/*
 * Returns the finding that stands for @logged, and prints it at once if it is new.
 * @in_flight may be NULL. @address is 0 unless the device has counted it.
 */
struct json_object *finding_add(const struct check_finding *logged, uint32_t pid,
				struct json_object *in_flight, uint64_t address)
{
	char *key = format("%u %u", logged->kind, logged->is_note);
	struct json_object *calls = calls_of(logged, &key), *finding;
	const char *suppression = suppression_of(logged->kind, calls);

	key = format("%s\n%s\n%s", key, program_of(pid), suppression ?: "");
	findings = findings ?: json_object_new_object();
	if (json_object_object_get_ex(findings, key, &finding))
		return finding;
	finding = describe(logged, pid);
	json_object_object_add(findings, key, finding);
	json_object_object_add(finding, "calls", calls);
	if (in_flight)
		json_object_object_add(finding, "in_flight", in_flight);
	if (address)
		put_text(finding, "what", format("%s It was at %#jx.", get_text(finding, "what"),
						 (uintmax_t)address));
	if (suppression)
		put_text(finding, "suppressed", suppression);
	else if (!is_quiet(logged))
		print_finding(finding);
	return finding;
}

/* Returns an array of all findings. */
struct json_object *findings_list(void)
{
	struct json_object *list = json_object_new_array();

	findings = findings ?: json_object_new_object();
	json_object_object_foreach(findings, key, value) {
		(void)key;
		json_object_array_add(list, json_object_get(value));
	}
	return list;
}

static const char *plural(unsigned int count)
{
	return count == 1 ? "" : "s";
}

static void print_line(struct json_object *finding)
{
	struct json_object *calls = json_object_object_get(finding, "calls");
	struct json_object *call = json_object_array_get_idx(calls, 0);

	fprintf(stderr, "  %s x %s%s at %s\n", get_text(finding, "count"),
		is_note(finding) ? "note: " : "", get_text(finding, "kind"),
		stack_summary(json_object_object_get(call, "stack"), 1));
	if (is_note(finding))
		fprintf(stderr, "      %s\n", get_text(finding, "what"));
}

/* Some notes come at every call site of a large program, so each kind shows only its first. */
static void print_notes(struct json_object *list)
{
	struct json_object *finding;

	for (const struct kind *kind = finding_kinds; kind < finding_kinds + CHECK_KINDS; kind++) {
		unsigned int count = 0;

		for_each_item(finding, list)
			if (is_note(finding) && !get_text(finding, "suppressed") &&
			    !strcmp(get_text(finding, "kind"), kind->name) &&
			    ++count <= NOTES_SHOWN)
				print_line(finding);
		if (count > NOTES_SHOWN)
			fprintf(stderr, "  ... and %s at %u more place%s, which --json lists\n",
				kind->name, count - NOTES_SHOWN, plural(count - NOTES_SHOWN));
	}
}

/* Prints the counts. Returns how many findings decide the exit status. */
unsigned int findings_summarize(struct json_object *list)
{
	unsigned int errors = 0, notes = 0, suppressed = 0;
	struct json_object *finding;

	for_each_item(finding, list) {
		if (get_text(finding, "suppressed"))
			suppressed++;
		else if (is_note(finding))
			notes++;
		else
			errors++;
	}
	fprintf(stderr, PREFIX "%u finding%s, %u note%s, %u suppressed\n", errors, plural(errors),
		notes, plural(notes), suppressed);
	for_each_item(finding, list)
		if (!get_text(finding, "suppressed") && !is_note(finding))
			print_line(finding);
	print_notes(list);
	return errors;
}
