/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The differences between the kernels that this builds against. Stable series
 * backport freely, so Kbuild probes for each RL_HAVE_* and no version is tested.
 */
#ifndef RL_COMPAT_H
#define RL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifdef RL_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef RL_HAVE_FLUSH
#define RL_FLUSH_CAPS			(IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE)
#else
/* User space's numbers. The core lets no region have the rights to flush. */
#define RL_FLUSH_CAPS			0
#define IB_WR_FLUSH			14
#define IB_WR_ATOMIC_WRITE		15
#define IB_WC_FLUSH			8
#define IB_WC_ATOMIC_WRITE		9
#define IB_ACCESS_FLUSH_GLOBAL		BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT	BIT(9)
#endif

#ifdef RL_HAVE_ODP_FLUSH
#define RL_ODP_FLUSH_CAPS		(IB_ODP_SUPPORT_FLUSH | IB_ODP_SUPPORT_ATOMIC_WRITE)
#else
#define RL_ODP_FLUSH_CAPS		0
#endif

#ifdef RL_HAVE_CQ_ATTR_BUNDLE
#define RL_CREATE_CQ_ARG		struct uverbs_attr_bundle *attrs
#define RL_CREATE_CQ_UDATA		(attrs ? &attrs->driver_udata : NULL)
#else
#define RL_CREATE_CQ_ARG		struct ib_udata *cq_udata
#define RL_CREATE_CQ_UDATA		cq_udata
#endif

#ifdef RL_HAVE_RESIZE_USER_CQ
#define RL_CQ_SIZE			unsigned int
#define RL_RESIZE_CQ_OP			resize_user_cq
#else
#define RL_CQ_SIZE			int
#define RL_RESIZE_CQ_OP			resize_cq
#endif

#ifdef RL_HAVE_DMAH
#define RL_REG_MR_ARGS			struct ib_dmah *dmah, struct ib_udata *udata
#define RL_REG_MR_DMAH			dmah
#else
#define RL_REG_MR_ARGS			struct ib_udata *udata
#define RL_REG_MR_DMAH			NULL
#endif

#ifdef RL_HAVE_COUNTER_PORT
#define RL_COUNTER_QP_ARGS		struct ib_qp *ibqp, u32 port
#else
#define RL_COUNTER_QP_ARGS		struct ib_qp *ibqp
#endif

#ifdef RL_HAVE_COUNTER_SIZE
static inline void rl_counter_init(struct rdma_counter *counter)
{
}

#define RL_COUNTER_OPS			.size_rdma_counter = sizeof(struct rdma_counter), \
					.counter_init = rl_counter_init,
#else
#define RL_COUNTER_OPS
#endif

/* With this operation present the core leaves port events to the driver. */
#ifdef RL_HAVE_REPORT_PORT_EVENT
static inline void rl_ignore_port_event(struct ib_device *ibdev, struct net_device *netdev,
					unsigned long event)
{
}

#define RL_PORT_EVENT_OPS		.report_port_event = rl_ignore_port_event,
#else
#define RL_PORT_EVENT_OPS
#endif

#ifndef RL_HAVE_UMEM_GET_VA
#define ib_umem_get_va			ib_umem_get
#endif

#ifndef RL_HAVE_NAME_ASSIGNED
static inline void ib_mark_name_assigned_by_user(struct ib_device *ibdev)
{
}
#endif

#ifndef RL_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef RL_HAVE_WQ_PERCPU
#define WQ_PERCPU			0
#endif

#ifndef RL_HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized		sockaddr
#endif

#ifdef RL_HAVE_TUNNEL_SOCK
#define rl_tunnel_sock(socket)		((socket)->sk)
#else
#define rl_tunnel_sock(socket)		(socket)
#endif

static inline void rl_flowi4_set_tos(struct flowi4 *flow, u8 tos)
{
#ifdef RL_HAVE_FLOWI4_DSCP
	flow->flowi4_dscp = inet_dsfield_to_dscp(tos);
#else
	flow->flowi4_tos = tos & ~INET_ECN_MASK;
#endif
}

#ifdef RL_HAVE_DUMPIT_INFO
#define rl_dump_attrs(cb)		(genl_dumpit_info(cb)->info.attrs)
#else
#define rl_dump_attrs(cb)		(genl_dumpit_info(cb)->attrs)
#endif

/* Where crc32_le() itself is not accelerated, the crypto API's "crc32" is. */
#ifdef RL_HAVE_CRC32_ARCH
#define RL_CRC32_NEEDS_CRYPTO		false
#else
#define RL_CRC32_NEEDS_CRYPTO		true
#endif

#endif /* RL_COMPAT_H */
