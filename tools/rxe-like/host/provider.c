// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Asks which provider libibverbs has chosen. The command does not link with
 * librxe_like, so it gets that provider just as an unmodified program does.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "host/port.h"
#include "host/provider.h"

/* Returns NULL if the device has rxe_like's own provider. */
const char *provider_why_stock(struct ibv_device *device)
{
	void *library = dlopen("librxe_like.so.1", RTLD_LAZY | RTLD_NOLOAD);
	const char *(*why_stock)(struct ibv_device *device) =
		library ? dlsym(library, "rxe_like_why_stock") : NULL;

	return why_stock ? why_stock(device) : "rxe_like's own is not installed";
}

const char *provider_name(const char *name)
{
	struct ibv_device *device = port_find(name);

	if (!device)
		return "none";
	return provider_why_stock(device) ? "stock" : "rxe_like";
}

/* The release of rdma-core, from a file name such as libibverbs.so.1.14.44.0, or 0. */
unsigned int provider_stock_release(void)
{
	unsigned int release;
	char path[PATH_MAX];
	Dl_info library;

	if (!dladdr(dlsym(RTLD_NEXT, "ibv_open_device"), &library) ||
	    !realpath(library.dli_fname, path) ||
	    sscanf(basename(path), "libibverbs.so.1.%*u.%u", &release) != 1)
		return 0;
	return release;
}
