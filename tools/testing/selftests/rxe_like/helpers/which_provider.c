// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: which_provider DEVICE: loads libibverbs as a language binding does. Names the provider. */
#include <dlfcn.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#define CALL(name, ...) (((typeof(name) *)dlsym(verbs, #name))(__VA_ARGS__))

/* The dynamic linker's log may not show when this is called, but only that it was bound. */
int dlinfo(void *handle, int request, void *answer)
{
	if (getenv("LD_DEBUG"))
		warnx("calling %s;", __func__);
	return ((typeof(dlinfo) *)dlsym(RTLD_NEXT, __func__))(handle, request, answer);
}

int main(int argc, char **argv)
{
	void *verbs = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);
	struct ibv_context *context = NULL;
	struct ibv_device **list;
	Dl_info provider;

	if (argc != 2 || !verbs)
		errx(1, "usage: which_provider DEVICE");
	for (list = CALL(ibv_get_device_list, NULL); list && *list; list++)
		if (!strcmp((*list)->name, argv[1]))
			context = CALL(ibv_open_device, *list);
	if (!context || !dladdr(context->ops.post_send, &provider))
		errx(1, "cannot open %s", argv[1]);
	puts(strstr(basename(provider.dli_fname), "rxe_like") ? "rxe_like" : "stock");
	return CALL(ibv_close_device, context);
}
