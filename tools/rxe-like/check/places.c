// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Decides which of the places that processes have described count. Most have happened already.
 * The others are suspicions that must last, such as hangs, or races that the device counts.
 */
#include <err.h>
#include <time.h>

#include "check/check.h"

struct place {
	struct check_record record;
	struct check_finding logged;
	struct json_object *in_flight;
	bool counts;
	struct json_object *finding;	/* NULL until it counts and has been looked up */
	uint32_t raised;		/* its suspicions so far */
	uint64_t since_ms;		/* when that number last changed */
};

static struct place *places;
static size_t place_count;
static struct json_object *in_flight;	/* by process id */

void in_flight_add(uint32_t pid, const struct check_work *work)
{
	char *key = format("%u", pid);

	in_flight = in_flight ?: json_object_new_object();
	if (!json_object_object_get(in_flight, key))
		json_object_object_add(in_flight, key, json_object_new_array());
	json_object_array_add(json_object_object_get(in_flight, key), work_describe(work));
	free(key);
}

void place_add(const struct check_record *record, const struct check_finding *logged)
{
	struct place place = { *record, *logged };

	if (logged->kind == CHECK_CRASH && in_flight) {
		char *key = format("%u", record->pid);

		place.in_flight = json_object_get(json_object_object_get(in_flight, key));
		json_object_object_del(in_flight, key);
		free(key);
	}
	if (!(place_count & (place_count - 1)))
		places = reallocarray(places, 2 * place_count + 1, sizeof(*places));
	if (!places)
		err(EXIT_FAILURE, NULL);
	places[place_count++] = place;
}

/* How often it has happened. A suspicion that is withdrawn too late still counts once. */
static uint64_t occurrences(struct place *place, const struct check_log *log, uint64_t now_ms,
			    bool is_end)
{
	uint32_t number = place->logged.place, timeout_ms = place->logged.timeout_ms;
	struct check_suspicion suspicion;
	uint64_t count;

	if (number >= CHECK_MAX_PLACES)
		return !timeout_ms;
	count = log->tallies[number].count;
	if (!timeout_ms || timeout_ms == CHECK_NEVER)
		return count ?: !timeout_ms;
	suspicion = log->suspicions[number];
	if (timeout_ms == CHECK_AT_END)
		return is_end ? suspicion.standing : 0;
	if (suspicion.raised != place->raised)
		place->since_ms = now_ms;
	place->raised = suspicion.raised;
	return count ?: place->counts ||
			(suspicion.standing && now_ms - place->since_ms >= timeout_ms);
}

static void make_finding(struct place *place, const struct check_log *log)
{
	uint32_t number = place->logged.place;

	place->finding = finding_add(&place->logged, place->record.pid, place->in_flight,
				     number < CHECK_MAX_PLACES ? log->tallies[number].addr : 0);
	if (!get_text(place->finding, "suppressed"))
		trace_finding(&place->record, place->finding);
}

/*
 * Prints the findings that are new, and says whether there were any. Looking up a stack takes a CPU
 * from the program, so what only the summary shows waits for the end.
 */
bool places_judge(const struct check_log *log, bool is_end)
{
	struct timespec now;
	bool found = false;
	uint64_t now_ms;

	clock_gettime(CLOCK_MONOTONIC, &now);
	now_ms = now.tv_sec * 1000ULL + now.tv_nsec / NSEC_PER_MSEC;
	for (struct place *place = places; place < places + place_count; place++) {
		place->counts = place->counts || occurrences(place, log, now_ms, is_end);
		if (place->finding || !place->counts || (is_quiet(&place->logged) && !is_end))
			continue;
		make_finding(place, log);
		found = true;
	}
	return found;
}

/* Brings the counts of all findings up to date. */
void places_count(const struct check_log *log)
{
	struct place *place, *end = places + place_count;

	for (place = places; place < end; place++)
		if (place->finding)
			put_number(place->finding, "count", 0);
	for (place = places; place < end; place++)
		if (place->finding)
			put_number(place->finding, "count",
				   get_number(place->finding, "count") +
				   occurrences(place, log, place->since_ms, true));
}
