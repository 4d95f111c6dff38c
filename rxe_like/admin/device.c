// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocates and frees a device, and keeps the list of all devices. */
#include <linux/etherdevice.h>
#include <net/addrconf.h>

#include "admin/device.h"
#include "admin/parent.h"
#include "core/port.h"
#include "net/mangle.h"
#include "net/priority.h"
#include "transport/error_poll.h"
#include "verbs/verbs.h"

/* The list is in the order of the devices' indices. Its lock is a leaf. */
static LIST_HEAD(devices);
static DEFINE_MUTEX(devices_lock);

static bool guid_is_taken(__be64 guid)
{
	struct rl_dev *dev;

	list_for_each_entry(dev, &devices, link)
		if (dev->ibdev.node_guid == guid)
			return true;
	return false;
}

/* The connection manager needs a unique GUID, but netdevs can share a MAC address or have none. */
static void assign_guid_and_list(struct rl_dev *dev)
{
	const struct net_device *netdev = dev->netdev;
	__be64 guid = 0;

	if (netdev->addr_len == ETH_ALEN && is_valid_ether_addr(netdev->dev_addr))
		addrconf_addr_eui48((u8 *)&guid, netdev->dev_addr);

	mutex_lock(&devices_lock);
	while (!guid || guid_is_taken(guid)) {
		u8 mac[ETH_ALEN];

		eth_random_addr(mac);
		addrconf_addr_eui48((u8 *)&guid, mac);
	}
	dev->ibdev.node_guid = guid;
	list_add_tail(&dev->link, &devices);
	mutex_unlock(&devices_lock);
}

/*
 * Returns the first registered device from @first_index on that @net can see, and that is called
 * @name unless that is NULL. The caller drops the reference with ib_device_put().
 */
struct rl_dev *rl_dev_get_next(struct net *net, const char *name, u64 first_index)
{
	struct rl_dev *dev, *found = NULL;

	mutex_lock(&devices_lock);
	list_for_each_entry(dev, &devices, link) {
		struct ib_device *ibdev = &dev->ibdev;

		if (ibdev->index >= first_index && (!name || !strcmp(ibdev->name, name)) &&
		    rdma_dev_access_netns(ibdev, net) && ib_device_try_get(ibdev)) {
			found = dev;
			break;
		}
	}
	mutex_unlock(&devices_lock);
	return found;
}

/* Every object and GID is gone by now. */
static void dealloc_driver(struct ib_device *ibdev)
{
	struct rl_dev *dev = to_rl_dev(ibdev);

	mutex_lock(&devices_lock);
	list_del(&dev->link);
	mutex_unlock(&devices_lock);

	rl_parent_destroy(dev);
	rl_priority_remove(dev->netdev);
	/* Wait for the packets that found a GID or a group of this device before it went. */
	synchronize_net();
	rl_mangle_destroy(dev);
	rl_error_poll_destroy(dev);
	rl_faults_destroy(&dev->faults);

	rl_keys_destroy(dev);
	rl_log_destroy(&dev->log);
	rl_stats_destroy(&dev->stats);
	xa_destroy(&dev->qps);
	xa_destroy(&dev->ahs);
	xa_destroy(&dev->xrc_srqs);
	xa_destroy(&dev->bound_stats);
	dev_put(dev->netdev);
}

static const struct ib_device_ops lifetime_ops = {
	.dealloc_driver = dealloc_driver,
};

static int acquire_resources(struct rl_dev *dev, struct net_device *netdev)
{
	int err = rl_stats_init(&dev->stats);

	if (err)
		return err;
	err = rl_log_init(&dev->log);
	if (err)
		goto destroy_stats;
	err = rl_keys_init(dev);
	if (err)
		goto destroy_log;
	err = rl_faults_init(&dev->faults);
	if (err)
		goto destroy_keys;
	err = rl_priority_add(netdev);
	if (err)
		goto destroy_faults;
	err = rl_parent_create(dev);
	if (err)
		goto remove_priority;
	return 0;

remove_priority:
	rl_priority_remove(netdev);
destroy_faults:
	rl_faults_destroy(&dev->faults);
destroy_keys:
	rl_keys_destroy(dev);
destroy_log:
	rl_log_destroy(&dev->log);
destroy_stats:
	rl_stats_destroy(&dev->stats);
	return err;
}

/* Returns a device that is not yet registered, or NULL. ib_dealloc_device() undoes this. */
struct rl_dev *rl_dev_create(struct net_device *netdev)
{
	struct rl_dev *dev = ib_alloc_device(rl_dev, ibdev);

	if (!dev)
		return NULL;
	if (acquire_resources(dev, netdev)) {
		ib_dealloc_device(&dev->ibdev);
		return NULL;
	}

	xa_init_flags(&dev->qps, XA_FLAGS_LOCK_BH);
	xa_init_flags(&dev->ahs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->xrc_srqs, XA_FLAGS_ALLOC1);
	xa_init_flags(&dev->bound_stats, XA_FLAGS_ALLOC1);
	/* xa_init_flags() would have lockdep take all of these locks for one. */
	spin_lock_init(&dev->qps.xa_lock);
	spin_lock_init(&dev->ahs.xa_lock);
	mutex_init(&dev->stats_lock);
	spin_lock_init(&dev->port_lock);
	rl_limits_init(&dev->limits);
	rl_mangle_init(dev);
	rl_error_poll_init(dev);

	dev_hold(netdev);
	dev->netdev = netdev;
	dev->instance = get_random_u64();
	dev->batch = true;
	dev->shortcut = true;
	dev->port_active = rl_port_active(dev);
	rl_verbs_setup(dev);
	ib_set_device_ops(&dev->ibdev, &lifetime_ops);
	assign_guid_and_list(dev);
	return dev;
}
