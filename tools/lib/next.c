// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <dlfcn.h>

#include "next.h"

#define VERSION "IBVERBS_1.1"

static struct next_verbs verbs;

static void find_verbs(void)
{
	verbs.open_device = dlvsym(RTLD_NEXT, "ibv_open_device", VERSION);
	verbs.close_device = dlvsym(RTLD_NEXT, "ibv_close_device", VERSION);
	verbs.create_cq = dlvsym(RTLD_NEXT, "ibv_create_cq", VERSION);
	verbs.resize_cq = dlvsym(RTLD_NEXT, "ibv_resize_cq", VERSION);
	verbs.destroy_cq = dlvsym(RTLD_NEXT, "ibv_destroy_cq", VERSION);
	verbs.create_qp = dlvsym(RTLD_NEXT, "ibv_create_qp", VERSION);
	verbs.modify_qp = dlvsym(RTLD_NEXT, "ibv_modify_qp", VERSION);
	verbs.destroy_qp = dlvsym(RTLD_NEXT, "ibv_destroy_qp", VERSION);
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
