// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Logs each place once, and counts its occurrences in the memory that the command shares. */
#include <stdarg.h>
#include <stdio.h>

#include "finding.h"
#include "log.h"

#define BUCKETS 1024

struct place {
	struct place *next;
	struct key {
		uint32_t kind, is_note, timeout_ms;
		uint32_t stacks[CHECK_MAX_CALLS];
	} key;
	uint32_t number;
};

static struct place *buckets[BUCKETS];

static void log_place(uint32_t number, const struct finding *finding, uint32_t timeout_ms,
		      const char *text)
{
	struct check_finding record = {
		.kind = finding->kind, .place = number, .is_note = finding->is_note,
		.timeout_ms = timeout_ms,
	};

	if (finding->work)
		record.work = *finding->work;
	for (int i = 0; i < CHECK_MAX_CALLS; i++) {
		if (!finding->calls[i].site)
			continue;
		record.calls[i].stack = finding->calls[i].site->id;
		strcpy(record.calls[i].role, finding->calls[i].role);
	}
	snprintf(record.text, sizeof(record.text), "%s", text);
	log_record(CHECK_FINDING, &record, sizeof(record));
}

/* Returns the first of @count new numbers. Those from CHECK_MAX_PLACES on have no tally. */
static uint32_t take_numbers(unsigned int count)
{
	return __atomic_fetch_add(&runtime.log->places, count, __ATOMIC_RELAXED);
}

static struct place *find_place(const struct finding *finding, uint32_t timeout_ms,
				const char *format, va_list args)
{
	struct key key = { finding->kind, finding->is_note, timeout_ms, {} };
	char text[sizeof(((struct check_finding *)NULL)->text)];
	uint32_t hash = key.kind;
	struct place *place;

	assert_locked();
	for (int i = 0; i < CHECK_MAX_CALLS; i++) {
		key.stacks[i] = finding->calls[i].site ? finding->calls[i].site->id : 0;
		hash = hash * 31 + key.stacks[i];
	}
	for (place = buckets[hash % BUCKETS]; place; place = place->next)
		if (!memcmp(&place->key, &key, sizeof(key)))
			return place;

	place = check_alloc(sizeof(*place));
	*place = (struct place){ buckets[hash % BUCKETS], key, take_numbers(1) };
	buckets[hash % BUCKETS] = place;
	vsnprintf(text, sizeof(text), format, args);
	log_place(place->number, finding, timeout_ms, text);
	return place;
}

static void count(const struct place *place)
{
	if (place->number < CHECK_MAX_PLACES)
		__atomic_fetch_add(&runtime.log->tallies[place->number].count, 1, __ATOMIC_RELAXED);
}

void report(const struct finding *finding, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	count(find_place(finding, 0, format, args));
	va_end(args);
}

struct place *suspect(const struct finding *finding, uint32_t timeout_ms, const char *format, ...)
{
	struct check_suspicion *suspicion;
	struct place *place;
	va_list args;

	va_start(args, format);
	place = find_place(finding, timeout_ms, format, args);
	va_end(args);
	if (place->number >= CHECK_MAX_PLACES)
		return NULL;
	suspicion = &runtime.log->suspicions[place->number];
	__atomic_fetch_add(&suspicion->raised, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&suspicion->standing, 1, __ATOMIC_RELEASE);
	return place;
}

void withdraw(struct place **place)
{
	assert_locked();
	/* A suspicion that a child inherits is its parent's to end. */
	if (*place && (*place)->key.kind != CHECK_KINDS)
		__atomic_fetch_sub(&runtime.log->suspicions[(*place)->number].standing, 1,
				   __ATOMIC_RELAXED);
	*place = NULL;
}

void confirm(struct place **place)
{
	if (*place)
		count(*place);
	withdraw(place);
}

struct rxe_like_tally *tallies_reserve(unsigned int count)
{
	uint32_t first = roundup(take_numbers(2 * count - 1), count);

	return first < CHECK_MAX_PLACES ? &runtime.log->tallies[first] : NULL;
}

void tally_describe(const struct rxe_like_tally *tally, const struct finding *finding,
		    const char *text)
{
	log_place(tally - runtime.log->tallies, finding, CHECK_NEVER, text);
}

void findings_forget(void)
{
	assert_locked();
	for (int i = 0; i < BUCKETS; i++) {
		for (struct place *place = buckets[i]; place; place = place->next)
			place->key.kind = CHECK_KINDS;
		buckets[i] = NULL;
	}
}
