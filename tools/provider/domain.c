// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Protection domains and XRC domains are the kernel's objects. Thread and parent
 * domains exist only here: they say how a queue is locked, and who allocates its ring.
 */
#include "domain.h"
#include "report.h"

/* Older headers lack this. It permits memory that a confidential guest shares, and we need none. */
#define ALLOW_CC_UNPROTECTED_ALLOC (1 << 2)
#define PARENT_ATTRS (IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | \
		      IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT | ALLOW_CC_UNPROTECTED_ALLOC)

struct td {
	struct ibv_td ibtd;
	unsigned int users;		/* parent domains */
};

static struct td *to_td(struct ibv_td *ibtd)
{
	return container_of(ibtd, struct td, ibtd);
}

static int check_unused(struct ibv_context *ibctx, const unsigned int *users)
{
	unsigned int count = load_relaxed(users);

	return count ? refuse(ibctx, EBUSY, DOMAIN_IN_USE, count) : 0;
}

struct ibv_pd *pd_alloc(struct ibv_context *ibctx)
{
	REQUEST(alloc_pd) req;
	struct pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp resp;
	int err;

	if (!pd)
		return NULL;
	err = cmd.alloc_pd(ibctx, &pd->ibpd, &req, sizeof(req), &resp, sizeof(resp));
	return err ? discard(pd, err) : &pd->ibpd;
}

/* Makes another PD for a handle that the context has. */
static struct pd *pd_for_handle(struct ibv_context *ibctx, uint32_t handle)
{
	struct pd *pd = calloc(1, sizeof(*pd));

	if (pd)
		pd->ibpd = (struct ibv_pd){ .context = ibctx, .handle = handle };
	return pd;
}

struct ibv_pd *pd_import(struct ibv_context *ibctx, uint32_t handle)
{
	int err = call_driver(ibctx, IMPORT, ATTR_HANDLE(PD, handle));

	if (err)
		return discard(NULL, unsupported(ibctx, err, HANDLE, handle));
	return (struct ibv_pd *)pd_for_handle(ibctx, handle);
}

static void count_parent(const struct ibv_parent_domain_init_attr *attr, int change)
{
	count_user(&to_pd(attr->pd)->users, change);
	if (attr->td)
		count_user(&to_td(attr->td)->users, change);
}

struct ibv_pd *pd_alloc_parent(struct ibv_context *ibctx, struct ibv_parent_domain_init_attr *attr)
{
	bool allocates = attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS;
	struct pd *pd;

	if (!attr->pd || attr->pd->context != ibctx)
		return discard(NULL, unsupported(ibctx, EINVAL, PD, (uintptr_t)attr->pd));
	if (attr->comp_mask & ~PARENT_ATTRS || (allocates && (!attr->alloc || !attr->free)))
		return discard(NULL, unsupported(ibctx, EINVAL, COMP_MASK, attr->comp_mask));
	pd = pd_for_handle(ibctx, attr->pd->handle);
	if (!pd)
		return NULL;

	pd->parent = (struct ibv_parent_domain_init_attr){ .pd = attr->pd, .td = attr->td };
	if (allocates) {
		pd->parent.alloc = attr->alloc;
		pd->parent.free = attr->free;
	}
	if (attr->comp_mask & IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT)
		pd->parent.pd_context = attr->pd_context;
	count_parent(attr, 1);
	return &pd->ibpd;
}

int pd_dealloc(struct ibv_pd *ibpd)
{
	struct pd *pd = to_pd(ibpd);
	int err = check_unused(ibpd->context, &pd->users);

	if (!err && pd->parent.pd)
		count_parent(&pd->parent, -1);
	else if (!err)
		err = cmd.dealloc_pd(ibpd);
	return free_unless(err, pd);
}

/* This verb cannot fail. A PD that queues still point to therefore stays allocated. */
void pd_unimport(struct ibv_pd *ibpd)
{
	if (!load_relaxed(&to_pd(ibpd)->users))
		free(to_pd(ibpd));
}

struct ibv_td *td_alloc(struct ibv_context *ibctx, struct ibv_td_init_attr *attr)
{
	struct td *td;

	if (attr->comp_mask)
		return discard(NULL, unsupported(ibctx, EINVAL, COMP_MASK, attr->comp_mask));
	td = calloc(1, sizeof(*td));
	if (td)
		td->ibtd.context = ibctx;
	return (struct ibv_td *)td;
}

int td_dealloc(struct ibv_td *ibtd)
{
	return free_unless(check_unused(ibtd->context, &to_td(ibtd)->users), to_td(ibtd));
}

struct ibv_xrcd *xrcd_open(struct ibv_context *ibctx, struct ibv_xrcd_init_attr *attr)
{
	REQUEST(open_xrcd) req;
	struct private_xrcd *xrcd = calloc(1, sizeof(*xrcd));
	struct ib_uverbs_open_xrcd_resp resp;
	int err;

	if (!xrcd)
		return NULL;
	err = cmd.open_xrcd(ibctx, &xrcd->xrcd, sizeof(*xrcd), attr, &req, sizeof(req), &resp,
			    sizeof(resp));
	return err ? discard(xrcd, err) : &xrcd->xrcd;
}

int xrcd_close(struct ibv_xrcd *xrcd)
{
	return free_unless(cmd.close_xrcd(xrcd), xrcd);
}
