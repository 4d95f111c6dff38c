// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Device memory, which the provider maps and copies to and from. */
#include "mapping.h"
#include "report.h"

/* A ConnectX takes only whole words, so a program that is to run on one must keep to them. */
#define COPY_UNIT 4

struct dm {
	struct private_dm verbs;
	struct mapping mapping;
	size_t length;
};

static struct dm *to_dm(struct ibv_dm *ibdm)
{
	return container_of(ibdm, struct dm, verbs.dm);
}

int dm_check_range(struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	struct ibv_context *ibctx = ibdm->context;
	struct dm *dm = to_dm(ibdm);

	if (length > dm->length)
		return refuse(ibctx, EFAULT, OUT_OF_RANGE, RXE_LIKE_ARG_LENGTH, length, 0,
			      dm->length);
	if (offset > dm->length - length)
		return refuse(ibctx, EFAULT, OUT_OF_RANGE, RXE_LIKE_ARG_DM_OFFSET, offset, 0,
			      dm->length - length);
	return 0;
}

static int check_copy(struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	int err = dm_check_range(ibdm, offset, length);

	if (!err && offset % COPY_UNIT)
		err = unsupported(ibdm->context, EINVAL, DM_OFFSET, offset);
	if (!err && length % COPY_UNIT)
		err = unsupported(ibdm->context, EINVAL, LENGTH, length);
	return err;
}

static int copy_to_dm(struct ibv_dm *ibdm, uint64_t offset, const void *from, size_t length)
{
	int err = check_copy(ibdm, offset, length);

	if (!err)
		memcpy((char *)to_dm(ibdm)->mapping.start + offset, from, length);
	return err;
}

static int copy_from_dm(void *to, struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	int err = check_copy(ibdm, offset, length);

	if (!err)
		memcpy(to, (char *)to_dm(ibdm)->mapping.start + offset, length);
	return err;
}

static int map_dm(struct dm *dm, struct ibv_context *ibctx, uint32_t handle)
{
	struct rxe_like_dm_info info;
	int err;

	err = call_driver(ibctx, IMPORT, ATTR_HANDLE(DM, handle),
			  ATTR_OUT(RXE_LIKE_ATTR_DM_INFO, info));
	if (err)
		return unsupported(ibctx, err, HANDLE, handle);
	dm->verbs.dm = (struct ibv_dm){
		ibctx, copy_to_dm, copy_from_dm, IBV_DM_MASK_HANDLE, handle,
	};
	dm->verbs.handle = handle;
	dm->length = info.length;
	return mapping_complete(&dm->mapping, ibctx, info.offset, info.size);
}

struct ibv_dm *dm_alloc(struct ibv_context *ibctx, struct ibv_alloc_dm_attr *attr)
{
	struct dm *dm = calloc(1, sizeof(*dm));
	int err;

	if (!dm)
		return NULL;
	err = attr->comp_mask ? unsupported(ibctx, EINVAL, COMP_MASK, attr->comp_mask) :
				cmd.alloc_dm(ibctx, attr, &dm->verbs.dm, NULL);
	if (err)
		return discard(dm, err);
	err = map_dm(dm, ibctx, dm->verbs.handle);
	if (!err)
		return &dm->verbs.dm;
	cmd.free_dm(&dm->verbs.dm);
	return discard(dm, err);
}

struct ibv_dm *dm_import(struct ibv_context *ibctx, uint32_t handle)
{
	struct dm *dm = calloc(1, sizeof(*dm));
	int err = dm ? map_dm(dm, ibctx, handle) : ENOMEM;

	return err ? discard(dm, err) : &dm->verbs.dm;
}

void dm_unimport(struct ibv_dm *ibdm)
{
	mapping_destroy(&to_dm(ibdm)->mapping);
	free(to_dm(ibdm));
}

int dm_free(struct ibv_dm *ibdm)
{
	int err = cmd.free_dm(ibdm);

	if (!err)
		dm_unimport(ibdm);
	return err;
}
