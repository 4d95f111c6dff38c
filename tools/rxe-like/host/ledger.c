// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Remembers what "up" has made. An entry is an empty file in /run. Its name holds numbers
 * that the kernel does not use again, so that "down" never removes a thing of the same
 * name that somebody made later, or that belongs to another network namespace.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/ledger.h"

#define LEDGER "/run/rxe-like"

/* The lock is held until the program ends. */
void ledger_lock(void)
{
	int fd;

	if (mkdir(LEDGER, 0700) && errno != EEXIST)
		err(exit_status(errno), "this needs root: cannot create " LEDGER);
	fd = open(LEDGER, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || eaccess(LEDGER, W_OK) || flock(fd, LOCK_EX))
		err(exit_status(errno), "this needs root: cannot lock " LEDGER);
}

static uintmax_t namespace_cookie(void)
{
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(uint64_t);
	struct stat namespace;
	uint64_t cookie;

	if (getsockopt(fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &size)) {
		/* Before Linux 5.14 there is only the inode, which a later namespace may get. */
		if (errno != ENOPROTOOPT || stat("/proc/self/ns/net", &namespace))
			err(EXIT_FAILURE, "cannot identify the network namespace");
		cookie = namespace.st_ino;
	}
	close(fd);
	return cookie;
}

const char *ledger_module(const char *name)
{
	struct stat status = {};

	/* /sys/module is the same in all namespaces. The inode stays 0 if there is no module. */
	stat(format("/sys/module/%s", name), &status);
	return format(LEDGER "/module.%ju", (uintmax_t)status.st_ino);
}

const char *ledger_netdev(const char *name)
{
	return format(LEDGER "/netdev.%ju.%u", namespace_cookie(), if_nametoindex(name));
}

const char *ledger_device(struct json_object *device)
{
	return format(LEDGER "/device.%ju.%ju", namespace_cookie(),
		      (uintmax_t)get_number(device, "instance"));
}

void ledger_add(const char *entry)
{
	if (mknod(entry, S_IFREG | 0600, 0) && errno != EEXIST)
		err(EXIT_FAILURE, "cannot create %s", entry);
}

bool ledger_has(const char *entry)
{
	return exists(entry);
}

void ledger_remove(const char *entry)
{
	unlink(entry);
}
