// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adds a device for `rdma link add`, and follows its netdev's state and removal. */
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/rcupdate_wait.h>
#include <net/l3mdev.h>
#include <rdma/ib_addr.h>
#include <rdma/rdma_netlink.h>

#include "admin/device.h"
#include "admin/hardware.h"
#include "admin/link.h"
#include "admin/parent.h"
#include "compat.h"
#include "core/port.h"
#include "net/gid.h"
#include "net/socket.h"
#include "transport/engine.h"

/* What iboe_get_mtu() wants for a path MTU of 256. */
#define MIN_MTU (256 + IB_GRH_BYTES + IB_UDP_BYTES + IB_BTH_BYTES + IB_EXT_XRC_BYTES + \
		 IB_EXT_ATOMICETH_BYTES + IB_ICRC_BYTES)

/* Serializes additions, so that a netdev cannot get two devices. Taken outside the RTNL. */
static DEFINE_MUTEX(add_lock);

/* The arguments of one `rdma link add`. */
struct attempt {
	const char *name;
	const char *asked;		/* the name of the netdev that the user gave */
	struct net_device *netdev;	/* with a reference, like net */
	struct net *net;
	int vrf;
};

static __printf(3, 4) int refuse(const struct attempt *request, int err, const char *format, ...)
{
	va_list args;
	struct va_format cause = { format, &args };

	va_start(args, format);
	pr_err("cannot add %s on %s: %pV\n", request->name, request->asked, &cause);
	va_end(args);
	return err;
}

static bool netdev_is_in_place(const struct attempt *request)
{
	ASSERT_RTNL();
	return request->netdev->reg_state == NETREG_REGISTERED &&
	       net_eq(dev_net(request->netdev), request->net);
}

static int check_netdev(const struct attempt *request)
{
	struct net_device *netdev = request->netdev;
	struct ib_device *other;
	int err;

	if (!iboe_get_mtu(READ_ONCE(netdev->mtu)))
		return refuse(request, -EINVAL,
			      "the MTU of %u is too small; raise it to %d or more",
			      READ_ONCE(netdev->mtu), MIN_MTU);

	other = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);
	if (!other)
		return 0;
	err = refuse(request, -EEXIST, "%s has the device %s already; use that one", netdev->name,
		     other->name);
	ib_device_put(other);
	return err;
}

static void log_new_device(const struct attempt *request, struct net_device *asked)
{
	const struct net_device *netdev = request->netdev;
	char hardware[IB_DEVICE_NAME_MAX];

	if (netdev->type != ARPHRD_ETHER)
		pr_info("added %s on %s, which is not Ethernet: verbs work, but rdma_cm does not; use a dummy link for that\n",
			request->name, netdev->name);
	else if (netdev != asked)
		pr_info("added %s on %s, the parent of the VLAN %s\n", request->name, netdev->name,
			asked->name);
	else
		pr_info("added %s on %s\n", request->name, netdev->name);

	if (rl_hardware_find(netdev, hardware))
		pr_warn("%s has RoCE of its own (%s), which keeps the packets for UDP port %d from %s; turn RoCE off in the NIC\n",
			netdev->name, hardware, ROCE_V2_UDP_DPORT, request->name);
}

/* The device got no netdev events until it was registered, so look at the netdev again. */
static int catch_up_with_netdev(struct rl_dev *dev, const struct attempt *request)
{
	bool in_place;

	if (!ib_device_try_get(&dev->ibdev))
		return 0;
	rdma_roce_rescan_device(&dev->ibdev);
	rl_port_update(dev);
	rtnl_lock();
	in_place = netdev_is_in_place(request);
	if (in_place)
		rl_parent_link_netdev(dev);
	rtnl_unlock();
	if (in_place) {
		ib_device_put(&dev->ibdev);
		return 0;
	}
	ib_unregister_device_and_put(&dev->ibdev);
	return refuse(request, -ENODEV, "the netdev went away meanwhile");
}

static int register_device(const struct attempt *request)
{
	struct rl_dev *dev = rl_dev_create(request->netdev);
	struct ib_device *ibdev;
	int err;

	if (!dev)
		return -ENOMEM;
	ibdev = &dev->ibdev;
	/*
	 * In exclusive mode only one namespace sees a device, and it must be the netdev's.
	 * The core puts a new device in init_net and exports no way to move it, so set its
	 * field here. That is safe before registration, while nothing else can see the device.
	 */
	if (!rdma_dev_access_netns(ibdev, request->net))
		write_pnet(&ibdev->coredev.rdma_net, request->net);
	ib_mark_name_assigned_by_user(ibdev);

	/* Hold the device, because anyone can delete it as soon as it is registered. */
	get_device(&ibdev->dev);
	err = ib_device_set_netdev(ibdev, request->netdev, RL_PORT) ?:
	      ib_register_device(ibdev, request->name, NULL);
	if (err)
		ib_dealloc_device(ibdev);
	else
		err = catch_up_with_netdev(dev, request);
	put_device(&ibdev->dev);

	if (err == -ENFILE)
		return refuse(request, -EEXIST,
			      "the name is taken, perhaps in another namespace; choose another");
	return err;
}

/* Each GID opens the UDP socket too, but only an error here can make the command fail. */
static int add_with_socket(const struct attempt *request)
{
	struct rl_socket *socket;
	int err;

	mutex_lock(&rl_net_mutex);
	socket = rl_socket_get(request->net, request->vrf);
	mutex_unlock(&rl_net_mutex);
	if (socket == ERR_PTR(-EADDRINUSE))
		return refuse(request, -EADDRINUSE,
			      "UDP port %d is taken; stop the program that `ss -ulpn` shows",
			      ROCE_V2_UDP_DPORT);
	if (IS_ERR(socket))
		return PTR_ERR(socket);

	err = register_device(request);

	mutex_lock(&rl_net_mutex);
	rl_socket_put(socket);
	mutex_unlock(&rl_net_mutex);
	return err;
}

static int rl_newlink(const char *name, struct net_device *asked)
{
	struct attempt request = { .name = name, .asked = asked->name };
	int err = -ENODEV;

	/* The core gives a VLAN's GIDs to the device of its parent, and to no other. */
	rtnl_lock();
	request.netdev = is_vlan_dev(asked) ? vlan_dev_real_dev(asked) : asked;
	dev_hold(request.netdev);
	request.net = rl_netdev_get_net(request.netdev);
	request.vrf = l3mdev_master_ifindex(request.netdev);
	rtnl_unlock();

	if (request.net) {
		mutex_lock(&add_lock);
		err = check_netdev(&request) ?: add_with_socket(&request);
		mutex_unlock(&add_lock);
		put_net(request.net);
	}
	if (!err)
		log_new_device(&request, asked);
	dev_put(request.netdev);
	return err;
}

/*
 * Removing a device waits for its kernel consumers. Once removal has begun, NVMe
 * ignores errors and waits for its timeouts, so fail their QPs before it begins.
 * The flush happens here, because a worker could come too late.
 */
static void fail_kernel_qps(struct rl_dev *dev)
{
	struct rl_burst burst;
	unsigned long qpn;
	struct rl_qp *qp;

	rcu_read_lock();
	xa_for_each(&dev->qps, qpn, qp) {
		if (rl_qp_is_kernel(qp) && !qp->is.management) {
			rl_burst_begin_in_task(&burst, qp, RL_BY_REMOVAL);
			if (rl_qp_receives(qp))
				rl_qp_set_state(qp, IB_QPS_ERR);
			rl_burst_end_in_task(&burst);
		}
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

/* The device goes later, once the caller has put its reference. */
void rl_link_remove(struct rl_dev *dev)
{
	fail_kernel_qps(dev);
	ib_unregister_device_queued(&dev->ibdev);
}

static int rl_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct ib_device *ibdev;

	if (event == NETDEV_CHANGEUPPER)
		rl_gids_follow_vrf(netdev);

	ibdev = ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE);
	if (!ibdev)
		return NOTIFY_DONE;
	/* A netdev is also unregistered when it moves to another namespace. */
	if (event == NETDEV_UNREGISTER)
		rl_link_remove(to_rl_dev(ibdev));
	else if (event == NETDEV_CHANGENAME)
		rl_parent_link_netdev(to_rl_dev(ibdev));
	else
		rl_port_update(to_rl_dev(ibdev));
	ib_device_put(ibdev);
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = rl_netdev_event,
};

/* The type "rxe" lets scripts that were written for rdma_rxe work. */
static struct rdma_link_ops link_types[] = {
	{ .type = "rxe_like", .newlink = rl_newlink },
	{ .type = "rxe", .newlink = rl_newlink },
};

int rl_links_init(void)
{
	int i, err = register_netdevice_notifier(&netdev_notifier);

	for (i = 0; !err && i < ARRAY_SIZE(link_types); i++)
		rdma_link_register(&link_types[i]);
	return err;
}

void rl_links_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(link_types); i++)
		rdma_link_unregister(&link_types[i]);
	ib_unregister_driver(RDMA_DRIVER_RXE);
	unregister_netdevice_notifier(&netdev_notifier);
}
