// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like doctor: checks the usual reasons why a program finds no working device. */
#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmd/command.h"
#include "host/port.h"
#include "host/provider.h"
#include "host/trouble.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "util/print.h"

#define RDMA_CM_NODE	"/dev/infiniband/rdma_cm"
#define KIB		1024
#define AMPLE_MEMLOCK	(64 * KIB * KIB)
#define LEAST_MEMLOCK	(KIB * KIB)

enum verdict {
	OK,
	WARNING,
	PROBLEM,
};

struct report {
	struct json_object *findings;
	const char *device;	/* the one being examined, if any */
	enum verdict worst;
};

static void note(struct report *report, const char *check, enum verdict verdict,
		 const char *message, const char *remedy)
{
	static const char *const verdicts[] = { "ok", "warning", "problem" };
	struct json_object *finding = append_object(report->findings);

	put_text(finding, "check", check);
	if (report->device)
		put_text(finding, "device", report->device);
	put_text(finding, "verdict", verdicts[verdict]);
	put_text(finding, "message", message);
	if (verdict != OK)
		put_text(finding, "remedy", remedy);
	if (verdict > report->worst)
		report->worst = verdict;
}

static void check_rdma_rxe(struct report *report)
{
	bool loaded = exists("/sys/module/rdma_rxe");

	note(report, "rdma_rxe", loaded ? PROBLEM : OK,
	     loaded ? "rdma_rxe is loaded, which keeps rxe_like out" : "rdma_rxe is not loaded",
	     "Run 'modprobe -r rdma_rxe'.");
}

/* CAP_IPC_LOCK lifts the memlock limit. Root in a container usually lacks it. */
static bool has_ipc_lock(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, data) && data[0].effective & BIT(CAP_IPC_LOCK);
}

static void check_memlock(struct report *report)
{
	enum verdict verdict = OK;
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY || has_ipc_lock()) {
		note(report, "memlock", OK, "locked memory is not limited", NULL);
		return;
	}
	if (limit.rlim_cur < AMPLE_MEMLOCK)
		verdict = limit.rlim_cur < LEAST_MEMLOCK ? PROBLEM : WARNING;
	note(report, "memlock", verdict,
	     format("the memlock limit is %ju KiB", (uintmax_t)limit.rlim_cur / KIB),
	     "Registered memory counts against it. Raise it with 'ulimit -l', in limits.conf, or with a container's --ulimit memlock=-1.");
}

/* Notes the trouble if there is one. Otherwise notes @fine, unless that is NULL. */
static void note_trouble(struct report *report, const char *check, enum verdict verdict,
			 struct trouble trouble, const char *fine)
{
	if (trouble.message)
		note(report, check, verdict, trouble.message, trouble.remedy);
	else if (fine)
		note(report, check, OK, fine, NULL);
}

static void check_rdma_cm(struct report *report)
{
	struct trouble trouble = trouble_with_node(RDMA_CM_NODE);

	if (trouble.message && !exists("/sys/class/misc/rdma_cm"))
		trouble.remedy = "Programs that use librdmacm need it: run 'modprobe rdma_ucm'.";
	note_trouble(report, "rdma_cm", WARNING, trouble, RDMA_CM_NODE ": usable");
}

static void check_address(struct report *report, struct json_object *device,
			  struct ibv_context *context)
{
	struct json_object *gid = json_object_new_object();

	if (port_best_gid(context, 0, gid) > REACH_LINK)
		note(report, "address", OK,
		     format("%s is at GID index %s", get_text(gid, "address"),
			    get_text(gid, "gid_index")), NULL);
	else if (device_is_local(device))
		note(report, "address", PROBLEM, "no address, or only a link-local one",
		     "Give the netdev one with 'ip address add'.");
	else
		note(report, "address", PROBLEM,
		     format("no address here, because %s is in the network namespace %s",
			    get_text(device, "netdev"), get_text(device, "netns")),
		     "Run the program in that namespace ('lsns -t net' lists them), or run 'rxe-like up' in this one.");
}

static void check_provider(struct report *report, struct ibv_device *device)
{
	static const struct {
		unsigned int fixed_in;
		const char *effect;
	} faults[] = {
		{ 55, "returns stale completions after ibv_next_poll() has given ENOENT" },
		{ 64, "may send no data for ibv_wr_set_inline_data_list()" },
	};
	const char *why_stock = provider_why_stock(device);
	unsigned int release = provider_stock_release();

	note(report, "provider", OK,
	     why_stock ? format("programs get the stock provider, because %s", why_stock) :
			 "programs get rxe_like's own provider", NULL);
	for (size_t i = 0; why_stock && release && i < ARRAY_SIZE(faults); i++)
		if (release < faults[i].fixed_in)
			note(report, "stock_provider", WARNING,
			     format("rdma-core %u's provider %s", release, faults[i].effect),
			     format("Use rxe_like's own provider, or rdma-core %u or later.",
				    faults[i].fixed_in));
}

static void check_verbs(struct report *report, struct json_object *device)
{
	struct trouble trouble = trouble_with_uverbs(report->device);
	struct ibv_context *context;

	note_trouble(report, "node", PROBLEM, trouble, NULL);
	if (trouble.message)
		return;
	context = port_open(report->device);
	if (!context) {
		note_trouble(report, "provider", PROBLEM, trouble_with_provider(errno), NULL);
		return;
	}
	check_provider(report, context->device);
	check_address(report, device, context);
	ibv_close_device(context);
}

static void check_device(struct report *report, struct json_object *device)
{
	const char *port = get_text(device, "port");
	size_t rules;

	report->device = get_text(device, "device");
	note(report, "port", strcmp(port, "active") ? PROBLEM : OK, format("the port is %s", port),
	     "Bring the netdev up and check its carrier. 'rxe-like fault clear' undoes an injected port_down.");
	check_verbs(report, device);
	note_trouble(report, "link_type", WARNING, trouble_with_link_type(device), NULL);
	note_trouble(report, "hardware", WARNING, trouble_with_hardware(device), NULL);
	rules = json_object_array_length(request_dump(RXE_LIKE_CMD_FAULT_GET, report->device));
	note(report, "faults", rules ? WARNING : OK, format("fault rules set: %zu", rules),
	     "'rxe-like fault show' lists them and 'rxe-like fault clear' removes them.");
}

/* A device of another namespace also serves this one if a VLAN or macvlan of it is here. */
static bool serves_this_namespace(struct json_object *device)
{
	struct ibv_context *context;
	bool addressed;

	if (device_is_local(device))
		return true;
	context = port_open(get_text(device, "device"));
	if (!context)
		return false;
	addressed = port_best_gid(context, 0, json_object_new_object()) > REACH_NONE;
	ibv_close_device(context);
	return addressed;
}

static void check_module(struct report *report)
{
	bool loaded = module_present();
	struct json_object *device;
	bool elsewhere = false;

	note(report, "module", loaded ? OK : PROBLEM,
	     loaded ? "rxe_like is loaded" : "rxe_like is not loaded", "Run 'rxe-like up'.");
	if (!loaded)
		return;
	for_each_item(device, device_list()) {
		if (serves_this_namespace(device))
			check_device(report, device);
		else
			elsewhere = true;
	}
	if (!report->device)
		note(report, "device", PROBLEM,
		     elsewhere ? "there is no device in this network namespace" :
				 "there is no device", "Run 'rxe-like up'.");
}

static void print_finding(struct json_object *finding)
{
	const char *device = get_text(finding, "device");

	printf("%-8s %s%s%s\n", get_text(finding, "verdict"), device ?: "", device ? ": " : "",
	       get_text(finding, "message"));
	print_paragraph(get_text(finding, "remedy") ?: "");
}

static int doctor(struct args *args)
{
	struct report report = { json_object_new_array() };
	const char *name = args_word(args);

	args_end(args);
	check_rdma_rxe(&report);
	check_memlock(&report);
	check_rdma_cm(&report);
	if (name)
		check_device(&report, device_find(name));
	else
		check_module(&report);
	print_all(report.findings, print_finding);
	return report.worst == PROBLEM ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.summary = "find out why a program cannot use a device",
	.help =
	"Usage: rxe-like doctor [DEVICE]\n"
	"\n"
	"Checks the module, the nodes in /dev, the provider, the memlock limit, addresses,\n"
	"ports, netdevs and leftover fault rules. Run it as the same user as the program,\n"
	"and in the same container. Exits with 1 if it finds a problem; warnings do not count.\n"
	"\n"
	"Example:\n"
	"  rxe-like doctor\n",
	.run = doctor,
};
