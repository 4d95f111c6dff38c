// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like show: lists devices and their QPs. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "host/provider.h"
#include "netlink/device.h"
#include "netlink/rdma.h"
#include "util/print.h"

static void print_device(struct json_object *device)
{
	struct json_object *qp;

	printf("%s:", get_text(device, "device"));
	print_pairs(device, "device");
	for_each_item(qp, json_object_object_get(device, "qps")) {
		printf("    qp %s:", get_text(qp, "qp"));
		print_pairs(qp, "qp");
	}
}

static int show(struct args *args)
{
	const char *name = args_word(args);
	struct json_object *devices, *device;

	args_end(args);
	devices = device_survey(name ? device_name(name) : NULL);
	for_each_item(device, devices) {
		name = get_text(device, "device");
		put_text(device, "provider", provider_name(name));
		json_object_object_add(device, "counters", rdma_counters(name));
	}
	print_all(devices, print_device);
	return EXIT_SUCCESS;
}

const struct command show_command = {
	.summary = "list devices and QPs",
	.help =
	"Usage: rxe-like show [DEVICE]\n"
	"\n"
	"Lists the devices, each with its netdev, settings, traffic and QPs.\n"
	"Without CAP_NET_ADMIN, other users' QPs are left out. 'provider' is the one\n"
	"that a program would get here: rxe_like, stock, or none.\n"
	"With --json, each device also has all its counters.\n"
	"\n"
	"Example:\n"
	"  rxe-like show rl0 --json\n",
	.run = show,
};
