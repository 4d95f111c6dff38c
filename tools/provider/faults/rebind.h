/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sends a program's calls of other libraries' functions to our own. */
#ifndef FAULTS_REBIND_H
#define FAULTS_REBIND_H

struct binding {
	const char *name;
	const char *library;
	void *ours;
	void **next;		/* gets the function that the program would have called */
};

void rebind(const struct binding *bindings);

#endif /* FAULTS_REBIND_H */
