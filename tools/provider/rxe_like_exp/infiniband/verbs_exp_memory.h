/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Part of verbs_exp.h: device memory, and registration. */

struct ibv_exp_dm {
	struct ibv_context *context;
	uint32_t comp_mask;
	struct ibv_dm *plain;
};

struct ibv_exp_alloc_dm_attr {
	size_t length;
	uint32_t comp_mask;
};

enum ibv_exp_dm_memcpy_dir {
	IBV_EXP_DM_CPY_TO_DEVICE,
	IBV_EXP_DM_CPY_TO_HOST,
};

struct ibv_exp_memcpy_dm_attr {
	enum ibv_exp_dm_memcpy_dir memcpy_dir;
	void *host_addr;
	uint64_t dm_offset;
	size_t length;
	uint32_t comp_mask;
};

static inline struct ibv_exp_dm *ibv_exp_alloc_dm(struct ibv_context *context,
						  struct ibv_exp_alloc_dm_attr *attr)
{
	struct ibv_alloc_dm_attr plain = { attr->length, 0, attr->comp_mask };
	struct ibv_exp_dm *dm = (struct ibv_exp_dm *)calloc(1, sizeof(*dm));

	if (!dm)
		return NULL;
	dm->context = context;
	dm->plain = ibv_alloc_dm(context, &plain);
	if (dm->plain)
		return dm;
	free(dm);
	return NULL;
}

static inline int ibv_exp_free_dm(struct ibv_exp_dm *dm)
{
	int err = ibv_free_dm(dm->plain);

	if (!err)
		free(dm);
	return err;
}

static inline int ibv_exp_memcpy_dm(struct ibv_exp_dm *dm, struct ibv_exp_memcpy_dm_attr *attr)
{
	if (attr->memcpy_dir == IBV_EXP_DM_CPY_TO_DEVICE)
		return ibv_memcpy_to_dm(dm->plain, attr->dm_offset, attr->host_addr, attr->length);
	return ibv_memcpy_from_dm(attr->host_addr, dm->plain, attr->dm_offset, attr->length);
}

enum ibv_exp_access_flags {
	IBV_EXP_ACCESS_LOCAL_WRITE	= IBV_ACCESS_LOCAL_WRITE,
	IBV_EXP_ACCESS_REMOTE_WRITE	= IBV_ACCESS_REMOTE_WRITE,
	IBV_EXP_ACCESS_REMOTE_READ	= IBV_ACCESS_REMOTE_READ,
	IBV_EXP_ACCESS_REMOTE_ATOMIC	= IBV_ACCESS_REMOTE_ATOMIC,
	IBV_EXP_ACCESS_MW_BIND		= IBV_ACCESS_MW_BIND,
	IBV_EXP_ACCESS_MW_ZERO_BASED	= IBV_ACCESS_ZERO_BASED,
	IBV_EXP_ACCESS_ON_DEMAND	= IBV_ACCESS_ON_DEMAND,
	/* These are refused. */
	IBV_EXP_ACCESS_ALLOCATE_MR	= IBV_EXP_START_FLAG << 5,
	IBV_EXP_ACCESS_RELAXED		= IBV_EXP_START_FLAG << 15,
	IBV_EXP_ACCESS_PHYSICAL_ADDR	= IBV_EXP_START_FLAG << 16,
	IBV_EXP_ACCESS_TUNNELED_ATOMIC	= IBV_EXP_START_FLAG << 17,
};

#define IBV_EXP_IMPLICIT_MR_SIZE	((size_t)-1)

enum ibv_exp_reg_mr_in_comp_mask {
	IBV_EXP_REG_MR_CREATE_FLAGS	= 1 << 0,
	IBV_EXP_REG_MR_DM		= 1 << 1,
};

enum ibv_exp_reg_mr_create_flags {
	IBV_EXP_REG_MR_CREATE_CONTIG = 1,	/* refused */
};

struct ibv_exp_reg_mr_in {
	struct ibv_pd *pd;
	void *addr;			/* for device memory, an offset into that */
	size_t length;
	uint64_t exp_access;
	uint32_t comp_mask, create_flags;
	struct ibv_exp_dm *dm;
};

static inline struct ibv_mr *ibv_exp_reg_mr(struct ibv_exp_reg_mr_in *in)
{
	uint32_t unknown = in->comp_mask & ~(IBV_EXP_REG_MR_CREATE_FLAGS | IBV_EXP_REG_MR_DM);
	uint32_t flags = in->comp_mask & IBV_EXP_REG_MR_CREATE_FLAGS ? in->create_flags : 0;
	struct ibv_context *context = in->pd->context;
	unsigned int access = in->exp_access;

	if (rxe_like_exp_lacks(context, RXE_LIKE_ARG_COMP_MASK, unknown) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_EXP_CREATE_FLAGS, flags) ||
	    rxe_like_exp_lacks(context, RXE_LIKE_ARG_EXP_ACCESS, in->exp_access ^ access))
		return NULL;
	if (!(in->comp_mask & IBV_EXP_REG_MR_DM))
		return ibv_reg_mr(in->pd, in->addr, in->length, access);
	if (in->dm)
		return ibv_reg_dm_mr(in->pd, in->dm->plain, (uintptr_t)in->addr, in->length,
				     access | IBV_ACCESS_ZERO_BASED);
	rxe_like_exp_refuse(context, NULL, EINVAL, RXE_LIKE_ARG_COMP_MASK, in->comp_mask);
	return NULL;
}
