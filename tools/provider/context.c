// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Choosing and opening devices, and the table of all verbs. */
#include <stdio.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "ah.h"
#include "checker/checker.h"
#include "cq.h"
#include "faults/faults.h"
#include "qp.h"
#include "srq.h"

#define MAX_ATTRS 8

/* Calls a method of the kernel's ioctl interface. Returns 0 or an errno value. */
int call_method(struct ibv_context *ibctx, uint16_t object, uint16_t method,
		struct ib_uverbs_attr *attrs, size_t count)
{
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) + MAX_ATTRS * sizeof(*attrs)];
	} call;

	call.hdr = (struct ib_uverbs_ioctl_hdr){
		.length = sizeof(call.hdr) + count * sizeof(*attrs),
		.object_id = object,
		.method_id = method,
		.num_attrs = count,
		.driver_id = RDMA_DRIVER_RXE,
	};
	memcpy(call.hdr.attrs, attrs, count * sizeof(*attrs));
	return ioctl(ibctx->cmd_fd, RDMA_VERBS_IOCTL, &call) ? errno : 0;
}

static void close_context(struct ibv_context *ibctx)
{
	munmap((void *)to_context(ibctx)->status, sizeof(struct rxe_like_device_status));
	private_free_context(ibctx);
}

static void set_ops(struct ibv_context *ibctx)
{
	struct provider_ops ops = {
		.advise_mr = cmd.advise_mr,
		.alloc_dm = dm_alloc,
		.alloc_mw = mw_alloc,
		.alloc_null_mr = mr_alloc_null,
		.alloc_parent_domain = pd_alloc_parent,
		.alloc_pd = pd_alloc,
		.alloc_td = td_alloc,
		.attach_mcast = cmd.attach_mcast,
		.bind_mw = qp_bind_mw,
		.close_xrcd = xrcd_close,
		.create_ah = ah_create,
		.create_cq = cq_create,
		.create_cq_ex = cq_create_ex,
		.create_qp = qp_create,
		.create_qp_ex = qp_create_ex,
		.create_srq = srq_create,
		.create_srq_ex = srq_create_ex,
		.dealloc_mw = mw_dealloc,
		.dealloc_pd = pd_dealloc,
		.dealloc_td = td_dealloc,
		.dereg_mr = mr_deregister,
		.destroy_ah = ah_destroy,
		.destroy_cq = cq_destroy,
		.destroy_qp = qp_destroy,
		.destroy_srq = srq_destroy,
		.detach_mcast = cmd.detach_mcast,
		.free_context = close_context,
		.free_dm = dm_free,
		.get_srq_num = srq_get_number,
		.import_dm = dm_import,
		.import_mr = mr_import,
		.import_pd = pd_import,
		.modify_cq = cq_modify,
		.modify_qp = qp_modify,
		.modify_qp_rate_limit = qp_limit_rate,
		.modify_srq = srq_modify,
		.open_qp = qp_open,
		.open_xrcd = xrcd_open,
		.poll_cq = cq_poll,
		.post_recv = qp_post_recv,
		.post_send = qp_post_send,
		.post_srq_recv = srq_post_recv,
		.query_device_ex = device_query,
		.query_port = port_query,
		.query_qp = qp_query,
		.query_qp_data_in_order = qp_order_data,
		.query_rt_values = clock_query,
		.query_srq = srq_query,
		.reg_dm_mr = mr_register_dm,
		.reg_dmabuf_mr = mr_register_dmabuf,
		.reg_mr = mr_register,
		.reg_mr_ex = mr_register_ex,
		.req_notify_cq = cq_arm,
		.rereg_mr = mr_reregister,
		.resize_cq = cq_resize,
		.unimport_dm = dm_unimport,
		.unimport_mr = mr_unimport,
		.unimport_pd = pd_unimport,
	};

	checker_attach(ibctx, &ops);
	faults_attach(ibctx, &ops);
	to_context(ibctx)->ops = ops;
	private_set_ops(ibctx, &ops);
}

_Static_assert((int)UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT == UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT,
	       "the two methods number their attributes alike");

/* Creates the kernel's context, or with @import finds the one that the descriptor has. */
static int join_kernel_context(struct ibv_context *ibctx, bool import)
{
	struct rxe_like_context_cmd req = { RXE_LIKE_PROVIDER_ABI, checker_is_on() };
	struct rxe_like_context_resp resp = {};
	struct context *ctx = to_context(ibctx);
	uint64_t core_support = 0;
	struct ib_uverbs_attr attrs[] = {
		ATTR_OUT(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, ibctx->num_comp_vectors),
		ATTR_OUT(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, core_support),
		attr_in(UVERBS_ATTR_UHW_IN, &req, sizeof(req)),
		ATTR_OUT(UVERBS_ATTR_UHW_OUT, resp),
	};
	int err;

	/* The core's method for importing takes no driver data. */
	if (import)
		err = call_method(ibctx, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT,
				  attrs, 2) ?:
		      call_driver(ibctx, IMPORT, ATTR_OUT(RXE_LIKE_ATTR_CONTEXT, resp));
	else
		err = call_method(ibctx, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, attrs,
				  ARRAY_SIZE(attrs));
	if (err)
		return err;
	private_set_core_support(ibctx->device, core_support);
	ctx->status = mmap(NULL, sizeof(*ctx->status), PROT_READ, MAP_SHARED, ibctx->cmd_fd,
			   resp.status_offset);
	return ctx->status == MAP_FAILED ? errno : 0;
}

struct ibv_context *provider_open(struct ibv_device *device, int cmd_fd, bool import)
{
	struct ibv_context *ibctx = private_alloc_context(device, cmd_fd, sizeof(struct context));
	int err;

	if (!ibctx)
		return NULL;
	err = faults_refuse_open() ?: join_kernel_context(ibctx, import);
	if (err) {
		private_free_context(ibctx);
		return discard(NULL, err);
	}
	to_context(ibctx)->submit = sq_submit;
	set_ops(ibctx);
	return ibctx;
}

static bool stock_is_chosen(void)
{
	const char *value = getenv("RXE_LIKE_PROVIDER");
	char word[16], rest;
	int words;

	words = sscanf(value ?: "", "%15s %c", word, &rest);
	if (words < 1 || (words == 1 && !strcasecmp(word, "rxe_like")))
		return false;
	if (words == 1 && !strcasecmp(word, "stock"))
		return true;
	fputs("librxe_like: ignoring RXE_LIKE_PROVIDER, which must be \"rxe_like\" or \"stock\"\n",
	      stderr);
	return false;
}

/* rdma_rxe's devices have the same driver id as ours, but lack this file. */
static bool speaks_our_abi(const char *sysfs_path)
{
	char abi[16];

	return ibv_read_sysfs_file(sysfs_path, "provider_abi", abi, sizeof(abi)) > 0 &&
	       atoi(abi) == RXE_LIKE_PROVIDER_ABI;
}

bool provider_claims(const char *sysfs_path)
{
	if (!speaks_our_abi(sysfs_path) || stock_is_chosen())
		return false;
	faults_meet_device(sysfs_path);
	return true;
}

/* Why programs get the stock provider on an rxe_like device, or NULL if they get this one. */
const char *rxe_like_why_stock(struct ibv_device *device)
{
	if (!private_is_understood())
		return "rxe_like's own does not know this version of libibverbs";
	if (private_owns(device))
		return NULL;
	if (!speaks_our_abi(device->ibdev_path))
		return "rxe_like's own and the loaded module are from different releases";
	return stock_is_chosen() ? "RXE_LIKE_PROVIDER asks for it" : "libibverbs tried it first";
}

bool rxe_like_is_supported(struct ibv_context *context)
{
	struct ibv_device_attr attr;

	return !ibv_query_device(context, &attr) && rxe_like_has_our_ids(&attr);
}
