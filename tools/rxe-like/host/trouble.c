// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds out why a program cannot use a device, and says what to do about it. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/trouble.h"
#include "netlink/rdma.h"

/* Can this user open a node in /dev/infiniband that the kernel is known to have? */
struct trouble trouble_with_node(const char *path)
{
	struct stat status;
	int fd;

	if (stat(path, &status))
		return (struct trouble){
			errno == ENOENT ? format("%s does not exist", path) :
					  format("%s cannot be reached: %m", path),
			format("Pass it to the container, as with --device %s. %s", path,
			       "On a host, check the directory's mode and /dev's mount."),
		};
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd >= 0) {
		close(fd);
		return (struct trouble){};
	}
	if (errno == EACCES)
		return (struct trouble){
			format("%s has mode %03o, owner %u and group %u, which bars this user",
			       path, status.st_mode & ACCESSPERMS, status.st_uid, status.st_gid),
			format("Run 'chmod 666 %s' as root, which is the usual mode.", path),
		};
	return (struct trouble){
		format("%s cannot be opened: %m", path),
		format("Allow it in the container or the service, as with --device %s.", path),
	};
}

struct trouble trouble_with_uverbs(const char *device)
{
	struct stat status;
	struct node node;

	if (!rdma_find_node(device, &node))
		return (struct trouble){
			"the kernel has no uverbs node for the device", "Run 'modprobe ib_uverbs'.",
		};
	/* A container keeps its copy of a node when the host adds the device again. */
	if (!stat(node.path, &status) && status.st_rdev != node.number)
		return (struct trouble){
			format("%s is not the device's node, which is %u:%u", node.path,
			       major(node.number), minor(node.number)),
			"Start the container again, or make the node anew with mknod.",
		};
	return trouble_with_node(node.path);
}

/* For a device that libibverbs fails to open although its node is in order. */
struct trouble trouble_with_provider(int error)
{
	if (error == ENODEV)
		return (struct trouble){
			"libibverbs cannot open the device, because no provider claims it",
			"Install rdma-core's rxe provider (ibverbs-providers).",
		};
	return (struct trouble){
		format("libibverbs cannot open the device: %s", strerror(error)),
		"'rxe-like why' tells whether the device refused. 'rxe-like fault show' lists rules that make it do so.",
	};
}

/*
 * rdma_cm looks for a RoCE GID only on a netdev of type ARPHRD_ETHER. No driver can change that.
 * The newest kernels also take lo, but not 127.0.0.1.
 */
struct trouble trouble_with_link_type(struct json_object *device)
{
	if (!get_text(device, "not_ethernet"))
		return (struct trouble){};
	return (struct trouble){
		format("%s is not Ethernet, so verbs work but rdma_cm can fail with ENODEV",
		       get_text(device, "netdev")),
		"For rdma_cm, use an Ethernet netdev. 'rxe-like up' without a netdev makes a dummy one.",
	};
}

struct trouble trouble_with_hardware(struct json_object *device)
{
	const char *hardware = get_text(device, "hardware_device");

	if (!hardware)
		return (struct trouble){};
	return (struct trouble){
		format("%s has RoCE of its own (%s), which keeps the packets for UDP port 4791",
		       get_text(device, "netdev"), hardware),
		"Turn RoCE off in the NIC (for many, devlink's enable_roce parameter), or use another netdev. Until then, expect no traffic from other hosts.",
	};
}
