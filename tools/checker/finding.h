/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Reporting. Each finding is decided at a call of report() or suspect(), which says what happened.
 * The command adds the rest from kinds.def, and prints it. All of this is under the checker's lock.
 */
#ifndef CHECKER_FINDING_H
#define CHECKER_FINDING_H

#include "site.h"

struct finding {
	enum check_kind kind;
	bool is_note;
	const struct check_work *work;	/* may be NULL */
	struct call {
		const char *role;
		const struct site *site;	/* may be NULL */
	} calls[CHECK_MAX_CALLS];
};

/* The program can fail on a conforming NIC: FINDING(LEAK, NULL, { "created", site }) */
#define FINDING(kind, work, ...)	FINDING_IF(true, kind, work, __VA_ARGS__)
/* It only might, depending on what the checker cannot see. */
#define NOTE(kind, work, ...)		FINDING_IF(false, kind, work, __VA_ARGS__)
#define FINDING_IF(is_certain, kind, work, ...) \
	(&(const struct finding){ CHECK_##kind, !(is_certain), work, { __VA_ARGS__ } })

/* A kind of finding with its stacks. It is logged once, and then only counted. */
struct place;

__attribute__((format(printf, 2, 3)))
void report(const struct finding *finding, const char *format, ...);

/*
 * For what is wrong only if it lasts, as a hang is. The command reports it after @timeout_ms, or
 * with CHECK_AT_END when it ends, unless the suspicion is withdrawn by then.
 */
__attribute__((format(printf, 3, 4)))
struct place *suspect(const struct finding *finding, uint32_t timeout_ms, const char *format, ...);
/* These two end the suspicion at *@place, if there is one. */
void withdraw(struct place **place);
void confirm(struct place **place);

/* For findings that the device counts. Returns @count tallies, a power of two, or NULL. */
struct rxe_like_tally *tallies_reserve(unsigned int count);
void tally_describe(const struct rxe_like_tally *tally, const struct finding *finding,
		    const char *text);
/* A child of fork() reports under its own name. */
void findings_forget(void);

#endif
