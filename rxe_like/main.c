// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe_like: a RoCEv2 device on any network interface. See docs/architecture.md. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "admin/hardware.h"
#include "admin/link.h"
#include "admin/netlink.h"
#include "admin/rxe_conflict.h"
#include "mem/pager.h"
#include "core/unchecked.h"
#include "net/credit.h"
#include "net/membership.h"
#include "net/priority.h"
#include "net/tx.h"
#include "transport/demux.h"
#include "wire/icrc.h"

static int data_path_init(void)
{
	rl_rx_init(&rl_receive_ops);
	return 0;
}

/* The devices are gone. This waits for the packets and page faults that are still on their way. */
static void data_path_exit(void)
{
	synchronize_net();
	rl_rx_exit();
	rl_tx_exit();
	rl_pagers_exit();
}

static int netlink_init(void)
{
	return genl_register_family(&rl_family);
}

static void netlink_exit(void)
{
	genl_unregister_family(&rl_family);
}

/* Started in this order, and stopped in reverse. */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ rl_rxe_conflict_init, rl_rxe_conflict_exit },
	{ rl_icrc_init, rl_icrc_exit },
	{ rl_work_init, rl_work_exit },
	{ rl_credits_init, rl_credits_exit },
	{ data_path_init, data_path_exit },
	{ rl_memberships_init, rl_memberships_exit },
	{ rl_priority_init, rl_priority_exit },
	{ rl_gids_init, rl_gids_exit },
	{ rl_hardware_init, rl_hardware_exit },
	{ rl_nl_watches_init, rl_nl_watches_exit },
	{ netlink_init, netlink_exit },
	{ rl_links_init, rl_links_exit },
};

static void stop(int started)
{
	while (started--)
		parts[started].exit();
}

static int __init rxe_like_init(void)
{
	int i, err;

	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			stop(i);
			return err;
		}
	}
	return 0;
}

static void __exit rxe_like_exit(void)
{
	stop(ARRAY_SIZE(parts));
	rl_unchecked_exit();
}

module_init(rxe_like_init);
module_exit(rxe_like_exit);

MODULE_DESCRIPTION("Software RoCEv2 device with masked atomics");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("rxe_like");
