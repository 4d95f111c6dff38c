// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like up and rxe-like down: add a working device in one step, and remove it again. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/command.h"
#include "host/ledger.h"
#include "host/port.h"
#include "host/trouble.h"
#include "netlink/device.h"
#include "netlink/family.h"
#include "netlink/rdma.h"
#include "util/print.h"
#include "util/text.h"

#define MODULE		"rxe_like"
#define DUMMY		"rxe_like0"
/* This is in the range for benchmarks (RFC 2544), which no real network should route. */
#define DUMMY_ADDRESS	"198.18.47.91/32"
#define DUMMY_MTU	"9000"

#define NAME_TRIES	256
#define GID_TRIES	500
#define GID_INTERVAL_US	20000

#define RUN(...) run_tool((const char *[]){ __VA_ARGS__, NULL })

/* Returns whether the tool succeeded. It prints its own errors. */
static bool run_tool(const char **argv)
{
	int status;
	pid_t pid;

	errno = posix_spawnp(&pid, argv[0], NULL, NULL, (char **)argv, environ);
	if (errno) {
		warn("cannot run %s", argv[0]);
		return false;
	}
	return waitpid(pid, &status, 0) == pid && !status;
}

static void check_netdev(const char *netdev)
{
	bool found = false, up = false;
	const char *choices = "";
	struct ifaddrs *all;

	if (getifaddrs(&all))
		err(EXIT_FAILURE, "cannot list the network interfaces");
	for (const struct ifaddrs *ifa = all; ifa; ifa = ifa->ifa_next) {
		if (ifa->ifa_addr && ifa->ifa_addr->sa_family != AF_PACKET)
			continue;
		choices = format("%s %s", choices, text_escape(ifa->ifa_name));
		if (!strcmp(ifa->ifa_name, netdev)) {
			found = true;
			up = ifa->ifa_flags & IFF_UP;
		}
	}
	if (!found)
		errx(EXIT_NOT_FOUND, "unknown netdev '%s'; choose from:%s", netdev, choices);
	if (!up)
		errx(EXIT_FAILURE, "%s is down; try 'ip link set %s up'", netdev, netdev);
	if (port_best_address(if_nametoindex(netdev)) == REACH_NONE)
		errx(EXIT_FAILURE, "%s has no IP address; add one with 'ip address add'", netdev);
}

/* Every byte outside ASCII counts as a letter. */
static bool is_letter(unsigned char c)
{
	return isalpha(c) || !isascii(c);
}

static void check_name(const char *name)
{
	bool valid = is_letter(*name) && strlen(name) < IBV_SYSFS_NAME_MAX;

	for (const char *c = name; *c; c++)
		valid &= is_letter(*c) || strchr("0123456789_-.", *c);
	if (!valid)
		errx(EXIT_USAGE,
		     "--name takes a letter and up to %d letters, digits or '_-.', not '%s'",
		     IBV_SYSFS_NAME_MAX - 2, name);
}

static bool load_module(void)
{
	if (!module_present()) {
		if (!RUN("modprobe", MODULE))
			return false;
		ledger_add(ledger_module(MODULE));
	}
	return exists("/sys/class/misc/rdma_cm") || RUN("modprobe", "rdma_ucm");
}

static bool add_dummy(void)
{
	if (if_nametoindex(DUMMY))
		return true;
	/* If the kernel loaded the dummy driver on demand, it would also add a link dummy0. */
	if (!exists("/sys/module/dummy"))
		RUN("modprobe", "--quiet", "dummy", "numdummies=0");
	if (!RUN("ip", "link", "add", DUMMY, "up", "mtu", DUMMY_MTU, "type", "dummy"))
		return false;
	ledger_add(ledger_netdev(DUMMY));
	return RUN("ip", "address", "add", DUMMY_ADDRESS, "dev", DUMMY);
}

/* Adds a device with the first free name of the form rlN. Returns 0 or an errno. */
static int add_numbered_device(const char *netdev)
{
	int error = EEXIST;

	/* Names are global, so one that this namespace cannot see may still be taken. */
	for (unsigned int number = 0, tries = 0; error == EEXIST && tries < NAME_TRIES; number++) {
		const char *name = format("rl%u", number);

		if (rdma_has_device(name))
			continue;
		error = rdma_add_link(name, MODULE, netdev);
		tries++;
	}
	return error;
}

static struct json_object *add_device(const char *name, const char *netdev)
{
	int error = name ? rdma_add_link(name, MODULE, netdev) : add_numbered_device(netdev);
	struct json_object *device = error ? NULL : device_on(if_nametoindex(netdev));

	if (device)
		ledger_add(ledger_device(device));
	else if (error)
		warnx("cannot add %s on %s: %s; the kernel log may say more", name ?: "a device",
		      netdev, strerror(error));
	else
		warnx("the device was added, but in the namespace of %s's parent", netdev);
	return device;
}

static bool remove_device(struct json_object *device)
{
	errno = rdma_delete_link(get_text(device, "device"));
	if (errno) {
		warn("cannot remove %s", get_text(device, "device"));
		return false;
	}
	ledger_remove(ledger_device(device));
	return true;
}

/* Removes the dummy link and the module, if "up" brought them and no device needs them. */
static bool remove_unused(void)
{
	if (ledger_has(ledger_netdev(DUMMY)) && !device_on(if_nametoindex(DUMMY))) {
		ledger_remove(ledger_netdev(DUMMY));
		if (!RUN("ip", "link", "delete", DUMMY))
			return false;
	}
	if (!ledger_has(ledger_module(MODULE)) || json_object_array_length(device_list()) ||
	    rdma_hides_devices())
		return true;
	ledger_remove(ledger_module(MODULE));
	return RUN("rmmod", MODULE);
}

static bool warn_of(const char *device, struct trouble trouble)
{
	if (trouble.message)
		warnx("%s: %s. %s", device, trouble.message, trouble.remedy);
	return trouble.message;
}

/* Puts what a program needs to know into @result. Fails if no program could use the device. */
static bool describe(struct json_object *result, struct json_object *device, const char *netdev)
{
	unsigned int ifindex = if_nametoindex(netdev);
	enum reach wanted = port_best_address(ifindex);
	const char *name = get_text(device, "device");
	struct ibv_context *context;

	if (warn_of(name, trouble_with_uverbs(name)))
		return false;
	context = port_open(name);
	if (!context)
		return !warn_of(name, trouble_with_provider(errno));
	put_text(result, "device", name);
	put_text(result, "netdev", text_escape(netdev));
	/* The kernel adds the GID for an address a moment after the address. */
	for (int left = GID_TRIES; port_best_gid(context, ifindex, result) < wanted && left; left--)
		sleep_us(GID_INTERVAL_US);
	ibv_close_device(context);
	if (!get_text(result, "address")) {
		warnx("%s has no GID for any address of %s", name, netdev);
		return false;
	}
	warn_of(name, trouble_with_link_type(device));
	warn_of(name, trouble_with_hardware(device));
	return true;
}

static void print_device(struct json_object *result)
{
	printf("%s:", get_text(result, "device"));
	print_pairs(result, "device");
}

static bool provide_device(struct json_object *result, const char *name, const char *netdev)
{
	struct json_object *device = device_on(if_nametoindex(netdev));

	if (device && name && strcmp(get_text(device, "device"), name)) {
		warnx("%s already has the device %s", netdev, get_text(device, "device"));
		return false;
	}
	if (device)
		return describe(result, device, netdev);
	device = add_device(name, netdev);
	if (!device)
		return false;
	if (describe(result, device, netdev))
		return true;
	remove_device(device);
	return false;
}

static int up(struct args *args)
{
	const char *netdev = args_word(args), *name = args->value[OPT_NAME];
	struct json_object *result = json_object_new_object();

	args_end(args);
	if (name) {
		check_name(text_unescape(name));
		name = text_escape(text_unescape(name));
	}
	if (netdev) {
		netdev = if_nametoindex(netdev) ? netdev : text_unescape(netdev);
		check_netdev(netdev);
	}
	if (exists("/sys/module/rdma_rxe"))
		errx(EXIT_FAILURE, "rdma_rxe is loaded; first run 'modprobe -r rdma_rxe'");
	ledger_lock();
	if (!load_module() || (!netdev && !add_dummy()) ||
	    !provide_device(result, name, netdev ?: DUMMY)) {
		remove_unused();
		return EXIT_FAILURE;
	}
	print_one(result, print_device);
	return EXIT_SUCCESS;
}

const struct command up_command = {
	.summary = "load the module and add a working device",
	.help =
	"Usage: rxe-like up [NETDEV] [--name DEVICE]\n"
	"\n"
	"Adds a device on NETDEV, or on a private dummy link, unless it has one already.\n"
	"Prints the device's name, and the address and GID index to use.\n"
	"\n"
	"Examples:\n"
	"  rxe-like up\n"
	"  rxe-like up eth0 --name rl5\n",
	.options = OPT(NAME),
	.run = up,
};

static int down(struct args *args)
{
	const char *name = args_word(args);
	bool ok = true;
	struct json_object *device;

	args_end(args);
	ledger_lock();
	if (name) {
		device = device_find(name);
		name = get_text(device, "device");
		if (!ledger_has(ledger_device(device)))
			errx(EXIT_FAILURE,
			     "'up' did not add %s from this network namespace; try 'rdma link delete %s'",
			     name, name);
		ok = remove_device(device);
	} else if (module_present()) {
		for_each_item(device, device_list())
			if (ledger_has(ledger_device(device)))
				ok &= remove_device(device);
	}
	return remove_unused() && ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command down_command = {
	.summary = "undo what 'up' did",
	.help =
	"Usage: rxe-like down [DEVICE]\n"
	"\n"
	"Removes the devices that 'up' added from this network namespace, or one of them.\n"
	"Also removes the dummy link and the module, if 'up' brought them and no device\n"
	"needs them any more.\n"
	"\n"
	"Example:\n"
	"  rxe-like down\n",
	.run = down,
};
