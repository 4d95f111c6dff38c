/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The differences between the kernels that this builds against. Stable series
 * backport freely, so compat.mk probes for each RL_HAVE_* and no version is tested.
 */
#ifndef RL_COMPAT_H
#define RL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/local_lock.h>
#include <linux/mm.h>
#include <linux/workqueue.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#ifdef RL_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* The stock provider's ABI. Its layout has never changed, but older headers name less of it. */

#ifndef RL_HAVE_QUEUE_BUF
struct rxe_queue_buf {
	u32 log2_elem_size;
	u32 index_mask;
	u32 pad_1[30];
	u32 producer_index;
	u32 pad_2[31];
	u32 consumer_index;
	u32 pad_3[31];
	u8 data[];
};
#endif

#ifdef RL_HAVE_AH_NUM
#define rl_slot_ah_num(slot)		((slot)->wr.wr.ud.ah_num)
#else
#define rl_slot_ah_num(slot)		(((u32 *)&(slot)->wr.wr.ud)[3])

struct rxe_create_ah_resp {
	u32 ah_num;
	u32 reserved;
};
#endif

#ifdef RL_HAVE_WR_MW
#define rl_slot_mw(slot)		(&(slot)->wr.wr.mw)
#else
#define rl_slot_mw(slot)		((struct rl_wr_mw *)&(slot)->wr.wr)

struct rl_wr_mw {
	u64 addr;
	u64 length;
	u32 mr_lkey;
	u32 mw_rkey;
	u32 rkey;
	u32 access;
};
#endif

/* The RDMA core */

#ifdef RL_HAVE_WIDE_PORT
#define RL_PORT_NUM			u32
#else
#define RL_PORT_NUM			u8
#endif

#ifdef RL_HAVE_CORE_ALLOCATES_QP
#define RL_DEFINE_QP_OPS(create, destroy, type)
#define RL_QP_OPS(create, destroy, type) \
	.create_qp = RL_VERB(create), .destroy_qp = RL_VERB(destroy), \
	INIT_RDMA_OBJ_SIZE(ib_qp, type, ibqp),
#else
/* The driver allocates the core's QP, and fills in what a newer core would have. */
static inline struct ib_qp *rl_alloc_ibqp(size_t size, struct ib_pd *pd,
					  struct ib_qp_init_attr *init, struct ib_udata *udata,
					  int (*create)(struct ib_qp *, struct ib_qp_init_attr *,
							struct ib_udata *))
{
	struct ib_qp *ibqp = kzalloc(size, GFP_KERNEL);
	int err;

	if (!ibqp)
		return ERR_PTR(-ENOMEM);
	ibqp->device = pd ? pd->device : init->xrcd->device;
	ibqp->pd = pd;
	ibqp->qp_type = init->qp_type;
	err = create(ibqp, init, udata);
	if (!err)
		return ibqp;
	kfree(ibqp);
	return ERR_PTR(err);
}

#define RL_DEFINE_QP_OPS(create, destroy, type)						\
static struct ib_qp *rl_new_qp(struct ib_pd *pd, struct ib_qp_init_attr *init,		\
			       struct ib_udata *udata)					\
{											\
	return rl_alloc_ibqp(sizeof(struct type), pd, init, udata, RL_VERB(create));	\
}											\
											\
static int rl_delete_qp(struct ib_qp *ibqp, struct ib_udata *udata)			\
{											\
	int err = rl_errno(destroy(ibqp, udata));					\
											\
	if (!err)									\
		kfree(ibqp);								\
	return err;									\
}

#define RL_QP_OPS(create, destroy, type) .create_qp = rl_new_qp, .destroy_qp = rl_delete_qp,
#endif

/* An old core enables no command by default, and has one operation to create any AH. */
#ifdef RL_HAVE_DEFAULT_COMMANDS
#define RL_USER_AH_OPS(create)		.create_user_ah = create,

static inline void rl_enable_default_commands(struct ib_device *ibdev)
{
}
#else
#define RL_USER_AH_OPS(create)

/* The core still leaves out each command whose operation the driver lacks. */
static inline void rl_enable_default_commands(struct ib_device *ibdev)
{
	ibdev->uverbs_cmd_mask = ~(BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) |
				   BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				   BIT_ULL(IB_USER_VERBS_CMD_POST_SRQ_RECV));
	ibdev->uverbs_ex_cmd_mask = U64_MAX;
}
#endif

#ifdef RL_HAVE_DEVICE_GROUP
#define rl_device_group(ibdev)		((ibdev)->ops.device_group)
#else
#define rl_device_group(ibdev)		((ibdev)->groups[1])
#endif

/* The older operation is also called with port 0, for the whole device. */
#ifndef RL_HAVE_PORT_STATS
#define alloc_hw_port_stats		alloc_hw_stats
#endif

#ifndef RL_HAVE_STAT_DESC
struct rdma_stat_desc {
	const char *name;
};

#define rdma_alloc_hw_stats_struct(descs, ...) \
	rdma_alloc_hw_stats_struct((const char *const *)(descs), __VA_ARGS__)
#endif

#ifndef RL_HAVE_KERNEL_CAP_FLAGS
#define kernel_cap_flags		device_cap_flags
#define IBK_ALLOW_USER_UNREG		IB_DEVICE_ALLOW_USER_UNREG
#define IBK_BLOCK_MULTICAST_LOOPBACK	IB_DEVICE_BLOCK_MULTICAST_LOOPBACK
#define IBK_ON_DEMAND_PAGING		IB_DEVICE_ON_DEMAND_PAGING
#endif

#ifndef IB_QP_ATTR_STANDARD_BITS
#define IB_QP_ATTR_STANDARD_BITS	GENMASK(20, 0)
#endif

#ifdef RL_HAVE_SGT_APPEND
#define rl_umem_sgt(umem)		(&(umem)->sgt_append.sgt)
#else
#define rl_umem_sgt(umem)		(&(umem)->sg_head)
#endif

#ifndef RL_HAVE_PORT_IMMUTABLE_READ
#define ib_port_immutable_read(ibdev, port) (&(ibdev)->port_data[port].immutable)
#endif

#ifndef RL_HAVE_UDP_SPORT
static inline u16 rdma_get_udp_sport(u32 flow_label, u32 lqpn, u32 rqpn)
{
	return rdma_flow_label_to_udp_sport(flow_label ?: rdma_calc_flow_label(lqpn, rqpn));
}
#endif

#ifndef RL_HAVE_VM_FLAGS
#define vm_flags_clear(vma, flags)	((vma)->vm_flags &= ~(flags))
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

#if defined(RL_HAVE_DMABUF_ATTR_BUNDLE) && defined(RL_HAVE_DMAH)
#define RL_REG_DMABUF_ARGS		struct ib_dmah *dmah, struct uverbs_attr_bundle *attrs
#elif defined(RL_HAVE_DMABUF_ATTR_BUNDLE)
#define RL_REG_DMABUF_ARGS		struct uverbs_attr_bundle *attrs
#else
#define RL_REG_DMABUF_ARGS		struct ib_udata *udata
#endif

#ifdef RL_HAVE_DMABUF_MR
#define RL_DMABUF_OPS(reg)		.reg_user_mr_dmabuf = reg,
#else
#define RL_DMABUF_OPS(reg)
#endif

/* An older core cannot exchange one region for another. */
#ifdef RL_HAVE_REREG_REPLACES
#define RL_REREG_OPS(rereg)		.rereg_user_mr = rereg,
#else
#define RL_REREG_OPS(rereg)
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

/* The rest of the kernel */

#ifndef __uninitialized
#define __uninitialized
#endif

/* A kernel that clears every variable would spend more on this one than on a short CRC. */
#define RL_SHASH_DESC_ON_STACK __uninitialized SHASH_DESC_ON_STACK

#ifdef CONFIG_MEMCG
/* set_active_memcg() for task context. The original needs a variable that 5.10 does not export. */
#define rl_set_active_memcg(memcg)	xchg(&current->active_memcg, memcg)
#else
#define rl_set_active_memcg(memcg)	({ memcg; })
#endif

/* An old kernel marks a charged page in its map count, and so cannot map it into a program. */
#ifdef RL_HAVE_KMEMCG_TYPE
#define rl_gfp_mappable(gfp)		((gfp) & ~__GFP_ACCOUNT)
#else
#define rl_gfp_mappable(gfp)		(gfp)
#endif

/* Without these, turning bottom halves off excludes other tasks even with PREEMPT_RT. */
#ifndef local_lock_nested_bh
#define local_lock_nested_bh(lock)	do { } while (0)
#define local_unlock_nested_bh(lock)	do { } while (0)
#endif

#ifdef RL_HAVE_IMPORT_NS_WORD
#define RL_IMPORT_NS(name)		MODULE_IMPORT_NS(name)
#else
#define RL_IMPORT_NS(name)		MODULE_IMPORT_NS(#name)
#endif

#ifndef RL_HAVE_IOSYS_MAP
#define iosys_map			dma_buf_map
#define iosys_map_is_set		dma_buf_map_is_set
#endif

#ifndef RL_HAVE_DMABUF_UNLOCKED
#define dma_buf_map_attachment_unlocked		dma_buf_map_attachment
#define dma_buf_unmap_attachment_unlocked	dma_buf_unmap_attachment
#define dma_buf_vmap_unlocked			dma_buf_vmap
#define dma_buf_vunmap_unlocked			dma_buf_vunmap
#endif

#ifndef RL_HAVE_VMA_LOOKUP
static inline struct vm_area_struct *vma_lookup(struct mm_struct *mm, unsigned long addr)
{
	return find_vma_intersection(mm, addr, addr + 1);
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

#ifndef RL_HAVE_NAPI_BUILD_SKB
#define napi_build_skb			build_skb
#endif

#ifdef RL_HAVE_NET_COOKIE
#define rl_net_cookie(net)		((net)->net_cookie)
#else
/* A later namespace may get the same inode number, so the random hash_mix is added. */
static inline u64 rl_net_cookie(const struct net *net)
{
	return (u64)net->hash_mix << 32 | net->ns.inum;
}
#endif

#ifndef RL_HAVE_NLA_STRSCPY
#define nla_strscpy			nla_strlcpy
#endif

#ifdef udp_set_bit
#define rl_udp_accept_l4(sk)		udp_set_bit(ACCEPT_L4, sk)
#else
#define rl_udp_accept_l4(sk)		(udp_sk(sk)->accept_udp_l4 = 1)
#endif

#ifndef RL_HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized		sockaddr
#endif

#ifdef RL_HAVE_TUNNEL_SOCK
#define rl_tunnel_sock(socket)		((socket)->sk)
#else
#define rl_tunnel_sock(socket)		(socket)
#endif

#ifdef RL_HAVE_FLOWI4_DSCP
#define rl_flowi4_set_tos(flow, tos)	((flow)->flowi4_dscp = inet_dsfield_to_dscp(tos))
#else
#define rl_flowi4_set_tos(flow, tos)	((flow)->flowi4_tos = (tos) & ~INET_ECN_MASK)
#endif

#ifdef RL_HAVE_DUMPIT_INFO
#define rl_dump_attrs(cb)		(genl_dumpit_info(cb)->info.attrs)
#else
#define rl_dump_attrs(cb)		(genl_dumpit_info(cb)->attrs)
#endif

static inline bool rl_netdev_has_tc(const struct net_device *netdev)
{
#if defined(RL_HAVE_MINIQ) && defined(CONFIG_NET_CLS_ACT)
	return rcu_access_pointer(netdev->miniq_ingress) ||
	       rcu_access_pointer(netdev->miniq_egress);
#elif defined(CONFIG_NET_XGRESS)
	return rcu_access_pointer(netdev->tcx_ingress) || rcu_access_pointer(netdev->tcx_egress);
#else
	return false;
#endif
}

static inline bool rl_netdev_has_nf_hooks(const struct net_device *netdev)
{
#ifdef CONFIG_NETFILTER_INGRESS
	if (rcu_access_pointer(netdev->nf_hooks_ingress))
		return true;
#endif
#ifdef CONFIG_NETFILTER_EGRESS
	if (rcu_access_pointer(netdev->nf_hooks_egress))
		return true;
#endif
	return false;
}

#ifdef CONFIG_XFRM
#define rl_net_has_ipsec(net)		(READ_ONCE((net)->xfrm.policy_count[XFRM_POLICY_IN]) || \
					 READ_ONCE((net)->xfrm.policy_count[XFRM_POLICY_OUT]))
#else
#define rl_net_has_ipsec(net)		false
#endif

/* Counts packets as sent by a veth, which has changed the kind of statistics that it keeps. */
static inline void rl_veth_stats_add(struct net_device *veth, u32 packets, u32 len)
{
	struct pcpu_lstats *lstats;

#ifdef RL_HAVE_PCPU_STAT_TYPE
	if (veth->pcpu_stat_type == NETDEV_PCPU_STAT_TSTATS)
		dev_sw_netstats_tx_add(veth, packets, len);
	if (veth->pcpu_stat_type > NETDEV_PCPU_STAT_LSTATS)
		return;
#endif
	lstats = this_cpu_ptr(veth->lstats);
	u64_stats_update_begin(&lstats->syncp);
	u64_stats_add(&lstats->bytes, len);
	u64_stats_add(&lstats->packets, packets);
	u64_stats_update_end(&lstats->syncp);
}

/* Where crc32_le() itself is not accelerated, the crypto API's "crc32" is. */
#ifdef RL_HAVE_CRC32_ARCH
#define RL_CRC32_NEEDS_CRYPTO		false
#else
#define RL_CRC32_NEEDS_CRYPTO		true
#endif

#endif /* RL_COMPAT_H */
