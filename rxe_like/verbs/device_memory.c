// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The verbs for device memory. Here it is kernel memory that the provider maps. It counts
 * against a limit that the device's users share, and against its owner's memory cgroup.
 */
#include "verbs/verbs.h"

/* A ConnectX hands its memory out in blocks of this size. */
#define DM_BLOCK	64

struct rl_dm {
	struct ib_dm ibdm;
	struct rl_buffer *buffer;
};

static struct rl_dm *to_rl_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct rl_dm, ibdm);
}

static rl_err_t check_dm_request(struct rl_dev *dev, const struct ib_dm_alloc_attr *attr)
{
	u32 most = rl_limit(dev, DM_SIZE);

	if (attr->length > most)
		return rl_verb_fail(dev, most ? -EINVAL : -EOPNOTSUPP, LIMIT,
				    RXE_LIKE_LIMIT_DM_SIZE, attr->length, most);
	return rl_check_range(dev, RXE_LIKE_ARG_LENGTH, attr->length, 1, most) ?:
	       rl_check_range(dev, RXE_LIKE_ARG_LOG_ALIGN_REQ, attr->alignment, 0, PAGE_SHIFT) ?:
	       rl_injected_error(dev, RXE_LIKE_VERB_ALLOC_DM, 0);
}

static struct ib_dm *rl_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibuc,
				 struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct rl_buffer_spec spec = { to_rl_dev(ibdev), ibuc };
	u32 size = ALIGN(attr->length, DM_BLOCK);
	struct rl_dm *dm;
	rl_err_t err;

	err = check_dm_request(spec.dev, attr) ?:
	      rl_limit_take(spec.dev, RXE_LIKE_LIMIT_DM_SIZE, size);
	if (err)
		return ERR_PTR(rl_errno(err));
	dm = kzalloc(sizeof(*dm), GFP_KERNEL_ACCOUNT);
	err = dm ? rl_buffer_create(&spec, size, &dm->buffer) : rl_no_memory(spec.dev, sizeof(*dm));
	if (!err)
		return &dm->ibdm;
	kfree(dm);
	rl_limit_return(spec.dev, RXE_LIKE_LIMIT_DM_SIZE, size);
	return ERR_PTR(rl_errno(err));
}

static rl_err_t rl_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	rl_limit_return(to_rl_dev(ibdm->device), RXE_LIKE_LIMIT_DM_SIZE,
			ALIGN(ibdm->length, DM_BLOCK));
	rl_buffer_destroy(to_rl_dm(ibdm)->buffer);
	kfree(to_rl_dm(ibdm));
	return 0;
}

/* The core has checked the range, and keeps the memory for as long as the region exists. */
static struct ib_mr *rl_reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
				  struct uverbs_attr_bundle *attrs)
{
	struct rl_binding binding = { .length = attr->length, .access = attr->access_flags };
	struct rl_dev *dev = to_rl_dev(pd->device);
	struct rl_mr *mr = NULL;
	rl_err_t err;

	err = rl_injected_error(dev, RXE_LIKE_VERB_REG_MR, 0) ?:
	      rl_check_mr_access(dev, binding.access, false) ?:
	      rl_mr_create_on_device(pd, to_rl_dm(ibdm)->buffer->data + attr->offset, &binding,
				     &mr);
	return rl_mr_or_error(mr, err);
}

struct rxe_like_dm_info rl_dm_describe(struct ib_dm *ibdm)
{
	struct mminfo where = rl_buffer_mminfo(to_rl_dm(ibdm)->buffer);

	return (struct rxe_like_dm_info){ where.offset, where.size, ibdm->length };
}

const struct ib_device_ops rl_dm_ops = {
	.alloc_dm = rl_alloc_dm,
	.dealloc_dm = RL_VERB(rl_dealloc_dm),
	.reg_dm_mr = rl_reg_dm_mr,
};
