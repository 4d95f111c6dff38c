// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends commands to the kernel without the provider, and makes a kernel consumer call verbs. */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "command.h"
#include "raw_verbs.h"

int advise(struct endpoint *ep, uint64_t advice, uint64_t flags, struct ibv_sge sge)
{
	struct {
		struct ib_uverbs_ioctl_hdr hdr;
		struct ib_uverbs_attr attrs[4];
	} cmd = {
		{ sizeof(cmd), UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR, 4,
		  .driver_id = RDMA_DRIVER_RXE },
		{
			{ UVERBS_ATTR_ADVISE_MR_PD_HANDLE, .data = ep->pd->handle },
			{ UVERBS_ATTR_ADVISE_MR_ADVICE, sizeof(advice), .data = advice },
			{ UVERBS_ATTR_ADVISE_MR_FLAGS, sizeof(flags), .data = flags },
			{ UVERBS_ATTR_ADVISE_MR_SGE_LIST, sizeof(sge), .data = (uintptr_t)&sge },
		},
	};

	return ioctl(ep->ctx->cmd_fd, RDMA_VERBS_IOCTL, &cmd) ? errno : 0;
}

int raw_doorbell(struct ibv_context *ctx, uint32_t qpn)
{
	struct {
		struct ib_uverbs_ioctl_hdr hdr;
		struct ib_uverbs_attr qpn;
	} cmd = {
		{ sizeof(cmd), UVERBS_OBJECT_DEVICE, RXE_LIKE_METHOD_DOORBELL, 1,
		  .driver_id = RDMA_DRIVER_RXE },
		{ RXE_LIKE_ATTR_QPN, sizeof(qpn) },
	};

	memcpy(&cmd.qpn.data, &qpn, sizeof(qpn));
	return ioctl(ctx->cmd_fd, RDMA_VERBS_IOCTL, &cmd) ? errno : 0;
}

int raw_check_method(struct ibv_context *ctx, uint16_t object, uint32_t handle, void *in,
		     uint16_t size)
{
	struct rxe_like_inspection answer;
	bool answers = object == UVERBS_OBJECT_MR;
	struct {
		struct ib_uverbs_ioctl_hdr hdr;
		struct ib_uverbs_attr attrs[3];
	} cmd = {
		{ sizeof(cmd) - !answers * sizeof(*cmd.attrs), object,
		  answers ? RXE_LIKE_METHOD_INSPECT : RXE_LIKE_METHOD_HOLD, 2 + answers,
		  .driver_id = RDMA_DRIVER_RXE },
		{
			{ RXE_LIKE_CHECK_ATTR_HANDLE, .data = handle },
			{ RXE_LIKE_CHECK_ATTR_IN, size, .data = (uintptr_t)in },
			{ RXE_LIKE_CHECK_ATTR_OUT, sizeof(answer), .data = (uintptr_t)&answer },
		},
	};

	return ioctl(ctx->cmd_fd, RDMA_VERBS_IOCTL, &cmd) ? errno : 0;
}

int raw_create_cq(struct ibv_context *ctx, size_t room)
{
	uint64_t response[16];
	struct {
		struct ib_uverbs_cmd_hdr hdr;
		struct ib_uverbs_create_cq body;
	} cmd = {
		{ IB_USER_VERBS_CMD_CREATE_CQ, sizeof(cmd) / 4,
		  (sizeof(struct ib_uverbs_create_cq_resp) + room) / 4 },
		{ .response = (uintptr_t)response, .cqe = 1, .comp_channel = -1 }
	};

	return write(ctx->cmd_fd, &cmd, sizeof(cmd)) < 0 ? errno : 0;
}

int raw_resize_cq(struct ibv_cq *cq, uint32_t cqe)
{
	uint64_t response[16];
	struct {
		struct ib_uverbs_cmd_hdr hdr;
		struct ib_uverbs_resize_cq body;
	} cmd = {
		{ IB_USER_VERBS_CMD_RESIZE_CQ, sizeof(cmd) / 4, sizeof(response) / 4 },
		{ (uintptr_t)response, cq->handle, cqe }
	};

	return write(cq->context->cmd_fd, &cmd, sizeof(cmd)) < 0 ? errno : 0;
}

void make_bad_kernel_calls(void)
{
	capture(0, "insmod kmod/rxe_like_consumer.ko");
	write_text("refusals rl0v rl1v", "/sys/module/rxe_like_consumer/parameters/run");
	capture(0, "rmmod rxe_like_consumer");
}
