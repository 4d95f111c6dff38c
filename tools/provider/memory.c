// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Memory regions of every kind, and memory windows. */
#include <unistd.h>

#include "report.h"

/* The RDMA core refuses this before the driver sees it. Returns @err. */
static int explain_access(struct ibv_context *ibctx, int err, int access)
{
	if (err == EINVAL && access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		refuse(ibctx, err, NEEDS_LOCAL_WRITE, access);
	return err;
}

static struct ibv_mr *new_mr(void)
{
	return calloc(1, sizeof(struct private_mr));
}

/* Ends a registration that asked for @access, and whose command has returned @err. */
static struct ibv_mr *finish_mr(struct ibv_pd *pd, struct ibv_mr *mr, int err, int access)
{
	return err ? discard(mr, explain_access(pd->context, err, access)) : mr;
}

/* libibverbs would otherwise undo ibv_fork_init()'s work for the range when it goes. */
static struct ibv_mr *without_memory(struct ibv_mr *mr)
{
	if (mr)
		container_of(mr, struct private_mr, mr)->type = PRIVATE_MR_WITHOUT_MEMORY;
	return mr;
}

static struct ibv_mr *register_range(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				     int access, bool null_region)
{
	WITH_DATA(REQUEST(reg_mr), struct rxe_like_mr_cmd) req = { .driver = { null_region } };
	struct ib_uverbs_reg_mr_resp resp;
	struct ibv_mr *mr = new_mr();

	if (!mr)
		return NULL;
	return finish_mr(pd, mr, cmd.reg_mr(pd, addr, length, iova, access, mr, &req, sizeof(req),
					    &resp, sizeof(resp)), access);
}

struct ibv_mr *mr_register(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access)
{
	return register_range(pd, addr, length, iova, access, false);
}

struct ibv_mr *mr_alloc_null(struct ibv_pd *pd)
{
	struct ibv_mr *mr = register_range(pd, NULL, 0, 0, IBV_ACCESS_LOCAL_WRITE, true);

	if (mr) {
		mr->pd = pd;
		mr->length = SIZE_MAX;
	}
	return without_memory(mr);
}

struct ibv_mr *mr_register_dmabuf(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				  int fd, int access)
{
	struct ibv_mr *mr = new_mr();

	if (!mr)
		return NULL;
	/* The core refuses this too before the driver sees it. */
	if ((offset ^ iova) % getpagesize())
		return discard(mr, unsupported(pd->context, EINVAL, IOVA, iova));
	return finish_mr(pd, mr, cmd.reg_dmabuf_mr(pd, offset, length, iova, fd, access, mr, NULL),
			 access);
}

/* The mask chooses between memory and a dma-buf. A DMA handle steers PCIe, which is absent. */
struct ibv_mr *mr_register_ex(struct ibv_pd *pd, struct mr_init_attr *attr)
{
	const struct provider_ops *ops = &to_context(pd->context)->ops;
	uint64_t mask = attr->comp_mask;

	if (mask & ~(MR_IOVA | MR_ADDR | MR_FD | MR_FD_OFFSET))
		return discard(NULL, unsupported(pd->context, EOPNOTSUPP, COMP_MASK, mask));
	if (mask == (MR_FD | MR_FD_OFFSET | MR_IOVA))
		return ops->reg_dmabuf_mr(pd, attr->fd_offset, attr->length, attr->iova, attr->fd,
					  attr->access);
	if ((mask & ~MR_IOVA) != MR_ADDR)
		return discard(NULL, unsupported(pd->context, EINVAL, COMP_MASK, mask));
	return ops->reg_mr(pd, attr->addr, attr->length,
			   mask & MR_IOVA ? attr->iova : (uintptr_t)attr->addr, attr->access);
}

struct ibv_mr *mr_register_dm(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length,
			      unsigned int access)
{
	struct ibv_mr *mr = new_mr();
	int err;

	if (!mr)
		return NULL;
	if (!(access & IBV_ACCESS_ZERO_BASED))
		err = unsupported(pd->context, EINVAL, ACCESS, access);
	else if (dm_check_range(dm, offset, length))
		err = EINVAL;
	else
		err = cmd.reg_dm_mr(pd, dm, offset, length, access, mr, NULL);
	return without_memory(finish_mr(pd, mr, err, access));
}

struct ibv_mr *mr_import(struct ibv_pd *pd, uint32_t handle)
{
	struct ibv_mr *mr = new_mr();
	int err;

	if (!mr)
		return NULL;
	err = cmd.query_mr(pd, mr, handle);
	return err ? discard(mr, unsupported(pd->context, err, HANDLE, handle)) : mr;
}

void mr_unimport(struct ibv_mr *mr)
{
	free(mr);
}

/* The keys stay the same. On failure, so does everything else. */
int mr_reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		  int access)
{
	REQUEST(rereg_mr) req;
	struct ib_uverbs_rereg_mr_resp resp;
	int err = cmd.rereg_mr(mr, flags, addr, length, (uintptr_t)addr, access, pd, &req,
			       sizeof(req), &resp, sizeof(resp));

	return explain_access(mr->context, err, access);
}

int mr_deregister(struct ibv_mr *mr)
{
	return free_unless(cmd.dereg_mr(mr), mr);
}

struct ibv_mw *mw_alloc(struct ibv_pd *pd, enum ibv_mw_type type)
{
	REQUEST(alloc_mw) req;
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp resp;
	int err;

	if (!mw)
		return NULL;
	err = cmd.alloc_mw(pd, type, mw, &req, sizeof(req), &resp, sizeof(resp));
	return err ? discard(mw, err) : mw;
}

int mw_dealloc(struct ibv_mw *mw)
{
	return free_unless(cmd.dealloc_mw(mw), mw);
}
