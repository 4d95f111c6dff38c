// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>

#include "next.h"

#define VERSION "IBVERBS_1.1"
#define FIND(verb) verbs.verb = dlvsym(RTLD_NEXT, "ibv_" #verb, VERSION);

static struct next_verbs verbs;

static void find_verbs(void)
{
	NEXT_VERBS(FIND)
}

/* Not a constructor: another library's may open a device before ours has run. */
const struct next_verbs *next(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_verbs);
	return &verbs;
}

bool ahead_of_libibverbs(void)
{
	return next()->destroy_cq &&
	       next()->destroy_cq != dlvsym(RTLD_DEFAULT, "ibv_destroy_cq", VERSION);
}
