# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Included by Kbuild: refuses a kernel that cannot take the module, and probes the
# others' headers for compat.h.

# "make clean" does not read the kernel's configuration.
ifdef CONFIG_MODULES
ifneq ($(KBUILD_EXTMOD),)
ifeq ($(shell expr $(VERSION) \* 100 + $(PATCHLEVEL) \< 510),1)
$(error rxe_like needs Linux 5.10 or later, and this is $(VERSION).$(PATCHLEVEL))
endif
lacking := $(strip $(foreach option,INET INFINIBAND INFINIBAND_VIRT_DMA NET_UDP_TUNNEL, \
	$(if $(CONFIG_$(option)),,CONFIG_$(option))))
ifneq ($(lacking),)
$(error rxe_like needs a kernel with $(lacking))
endif
endif
endif

# Kernels before 5.18 compile as C89.
ccflags-y += $(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11)

# $(call probe,FEATURE,HEADER,PATTERN) defines RL_HAVE_FEATURE if HEADER matches PATTERN.
probe = $(shell grep -qsE '$(3)' $(srctree)/include/$(2) && echo -DRL_HAVE_$(1))

ccflags-y += $(call probe,AH_NUM,uapi/rdma/rdma_user_rxe.h,ah_num)
ccflags-y += $(call probe,CORE_ALLOCATES_QP,rdma/ib_verbs.h,OBJ_SIZE.ib_qp)
ccflags-y += $(call probe,COUNTER_PORT,rdma/ib_verbs.h,counter_unbind_qp.*u32 port)
ccflags-y += $(call probe,COUNTER_SIZE,rdma/ib_verbs.h,OBJ_SIZE.rdma_counter)
ccflags-y += $(call probe,CRC32_ARCH,linux/crc32.h,crc32_optimizations)
ccflags-y += $(call probe,DEFAULT_COMMANDS,rdma/ib_verbs.h,\*create_user_ah)
ccflags-y += $(call probe,DEVICE_GROUP,rdma/ib_verbs.h,device_group)
ccflags-y += $(call probe,DMABUF_MR,rdma/ib_verbs.h,reg_user_mr_dmabuf)
ccflags-y += $(call probe,DMABUF_UNLOCKED,linux/dma-buf.h,dma_buf_vmap_unlocked)
ccflags-y += $(call probe,DMAH,rdma/ib_verbs.h,struct ib_dmah)
ccflags-y += $(call probe,DUMPIT_INFO,net/genetlink.h,struct genl_info info;)
ccflags-y += $(call probe,FLOWI4_DSCP,net/flow.h,flowi4_dscp)
ccflags-y += $(call probe,FLUSH,rdma/ib_verbs.h,IB_WR_FLUSH)
ccflags-y += $(call probe,HRTIMER_SETUP,linux/hrtimer.h,hrtimer_setup.struct)
ccflags-y += $(call probe,IMPORT_NS_WORD,linux/module.h,import_ns. (__stringify|.ns\b))
ccflags-y += $(call probe,IOSYS_MAP,linux/dma-buf.h,iosys_map)
ccflags-y += $(call probe,KERNEL_CAP_FLAGS,rdma/ib_verbs.h,kernel_cap_flags)
ccflags-y += $(call probe,KMEMCG_TYPE,linux/page-flags.h,PAGE_TYPE_OPS.Kmemcg)
ccflags-y += $(call probe,LINUX_UNALIGNED,linux/unaligned.h,get_unaligned)
ccflags-y += $(call probe,MINIQ,linux/netdevice.h,miniq_egress)
ccflags-y += $(call probe,NAME_ASSIGNED,rdma/ib_verbs.h,ib_mark_name_assigned_by_user)
ccflags-y += $(call probe,NAPI_BUILD_SKB,linux/skbuff.h,napi_build_skb)
ccflags-y += $(call probe,NET_COOKIE,net/net_namespace.h,u64\s+net_cookie)
ccflags-y += $(call probe,NLA_STRSCPY,net/netlink.h,nla_strscpy)
ccflags-y += $(call probe,ODP_FLUSH,rdma/ib_verbs.h,IB_ODP_SUPPORT_FLUSH)
ccflags-y += $(call probe,PCPU_STAT_TYPE,linux/netdevice.h,pcpu_stat_type)
ccflags-y += $(call probe,PORT_IMMUTABLE_READ,rdma/ib_verbs.h,ib_port_immutable_read)
ccflags-y += $(call probe,PORT_STATS,rdma/ib_verbs.h,alloc_hw_port_stats)
ccflags-y += $(call probe,QUEUE_BUF,uapi/rdma/rdma_user_rxe.h,struct rxe_queue_buf)
ccflags-y += $(call probe,REPORT_PORT_EVENT,rdma/ib_verbs.h,report_port_event)
ccflags-y += $(call probe,REREG_REPLACES,rdma/ib_verbs.h,ib_mr \*.\*rereg_user_mr)
ccflags-y += $(call probe,RESIZE_USER_CQ,rdma/ib_verbs.h,resize_user_cq)
ccflags-y += $(call probe,SGT_APPEND,rdma/ib_umem.h,sgt_append)
ccflags-y += $(call probe,SOCKADDR_UNSIZED,linux/net.h,sockaddr_unsized)
ccflags-y += $(call probe,STAT_DESC,rdma/ib_verbs.h,struct rdma_stat_desc)
ccflags-y += $(call probe,TUNNEL_SOCK,net/udp_tunnel.h,setup_udp_tunnel_sock.*struct sock \*)
ccflags-y += $(call probe,UDP_SPORT,rdma/ib_verbs.h,rdma_get_udp_sport)
ccflags-y += $(call probe,UMEM_GET_VA,rdma/ib_umem.h,ib_umem_get_va)
ccflags-y += $(call probe,VMA_LOOKUP,linux/mm.h,vma_lookup)
ccflags-y += $(call probe,VM_FLAGS,linux/mm.h,vm_flags_clear)
ccflags-y += $(call probe,WIDE_PORT,rdma/ib_verbs.h,query_port.*u32 port)
ccflags-y += $(call probe,WQ_PERCPU,linux/workqueue.h,WQ_PERCPU)
ccflags-y += $(call probe,WR_MW,uapi/rdma/rdma_user_rxe.h,mw_rkey)
ccflags-y += $(shell grep -sA1 '\*create_cq.' $(srctree)/include/rdma/ib_verbs.h | \
	grep -q uverbs_attr_bundle && echo -DRL_HAVE_CQ_ATTR_BUNDLE)
ccflags-y += $(shell grep -sA4 '\*reg_user_mr_dmabuf' $(srctree)/include/rdma/ib_verbs.h | \
	grep -q uverbs_attr_bundle && echo -DRL_HAVE_DMABUF_ATTR_BUNDLE)
