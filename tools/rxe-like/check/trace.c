// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Writes the timeline, in the JSON format of Chrome's tracing, which Perfetto reads.
 * Requests overlap, so they are asynchronous slices. Perfetto groups those into tracks
 * by the name of the outermost, which is therefore the queue's. The others lie within it.
 */
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "util/text.h"

static FILE *out;

void trace_begin(FILE *file)
{
	out = file;
	fputc('[', out);
}

/* @args may be NULL. */
static struct json_object *event_new(const struct check_record *record, const char *phase,
				     const char *name, uint64_t time, struct json_object *args)
{
	struct json_object *event = json_object_new_object();
	char micros[32];

	snprintf(micros, sizeof(micros), "%ju.%03ju", (uintmax_t)(time / NSEC_PER_USEC),
		 (uintmax_t)(time % NSEC_PER_USEC));
	put_text(event, "ph", phase);
	put_text(event, "name", name);
	json_object_object_add(event, "ts", json_object_new_double_s(0, micros));
	put_number(event, "pid", record->pid);
	put_number(event, "tid", record->pid);
	if (args)
		json_object_object_add(event, "args", json_object_get(args));
	return event;
}

static void event_write(struct json_object *event)
{
	static const char *separator = "";

	fprintf(out, "%s\n%s", separator,
		json_object_to_json_string_ext(event, JSON_C_TO_STRING_NOSLASHESCAPE));
	separator = ",";
	json_object_put(event);
}

void trace_process(const struct check_record *record, const char *name)
{
	struct json_object *args;
	char *text;

	if (!out)
		return;
	args = json_object_new_object();
	text = text_escape(name);
	put_text(args, "name", text);
	event_write(event_new(record, "M", "process_name", record->time, args));
	json_object_put(args);
	free(text);
}

static void slice(const struct check_record *record, const struct check_work *work,
		  const char *phase, const char *name, uint64_t time, struct json_object *args)
{
	struct json_object *event = event_new(record, phase, name, time, args);
	struct json_object *id = json_object_new_object();

	put_text(event, "cat", "request");
	put_field(id, &(struct field){ "local", FORM_HEX }, work->serial);
	json_object_object_add(event, "id2", id);
	event_write(event);
}

/* @start or @end is 0 if the request did not get that far. */
static void stage(const struct check_record *record, const struct check_work *work,
		  const char *name, uint64_t start, uint64_t end)
{
	if (!start)
		return;
	slice(record, work, "b", name, start, NULL);
	slice(record, work, "e", name, end ?: record->time, NULL);
}

/* A request that never finishes, as in a crash, is left open. */
void trace_work(const struct check_record *record, const struct check_work *work)
{
	struct json_object *args;
	char *track, *site;
	const char *opcode;

	if (!out)
		return;
	args = work_describe(work);
	opcode = get_text(args, "wr_opcode");
	track = format("%s %s %u", get_text(args, "device"),
		       work->flags & CHECK_ON_SRQ ? "SRQ" : "QP", work->queue);
	if (record->type == CHECK_POSTED) {
		site = stack_summary(stack_get(work->stack), 2);
		put_text(args, "site", site);
		free(site);
		slice(record, work, "b", track, record->time, NULL);
		slice(record, work, "b", opcode, record->time, args);
	} else {
		stage(record, work, "in the device", work->started, work->completed);
		stage(record, work, "not yet polled", work->completed, 0);
		slice(record, work, "e", opcode, record->time, args);
		slice(record, work, "e", track, record->time, NULL);
	}
	json_object_put(args);
	free(track);
}

void trace_finding(const struct check_record *record, struct json_object *finding)
{
	struct json_object *event;

	if (!out)
		return;
	event = event_new(record, "i", get_text(finding, "kind"), record->time, finding);
	put_text(event, "cat", "finding");
	put_text(event, "s", "p");
	event_write(event);
}

void trace_end(void)
{
	if (out)
		fputs("\n]\n", out);
}
