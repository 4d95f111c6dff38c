// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Fuzzes the parsers of send and receive slots, under any limits. The slot and its
 * copy have exactly the size that the module gives them, so ASan sees any overrun.
 */
#include <stdlib.h>

#include "check.h"
#include "queue/wqe.h"

/* The input starts with these, and the slot follows. */
struct limits {
	u8 qp_type, max_sge, max_inline, length_shift, atomics;
};

static void *slot_from(const u8 *data, size_t size, size_t slot_size)
{
	return memcpy(calloc(1, slot_size), data, min(size, slot_size));
}

static u64 total_length(const struct rxe_sge *sge, u32 count)
{
	return count ? sge->length + total_length(sge + 1, count - 1) : 0;
}

/* Checks everything that the transport assumes of an accepted request. */
static void check_accepted(const struct rl_wqe *wqe, const struct rl_wqe_rules *rules)
{
	u64 length = total_length(wqe->sge, wqe->num_sge);
	u8 kind = wqe->type->kind;

	check(wqe->opcode <= IB_WR_ATOMIC_WRITE && kind);
	check(rules->qp_type == IB_QPT_RC || rules->qp_type == IB_QPT_XRC_INI ||
	      !(wqe->type->flags & RL_WR_NEEDS_RESPONSE));
	check(rules->qp_type != IB_QPT_UD || kind == RXE_LIKE_OP_SEND);

	if (kind == RXE_LIKE_OP_ATOMIC) {
		check(rules->atomics && rxe_like_is_width(wqe->length) && length >= wqe->length);
		check(wqe->length == 8 || wqe->opcode >= IB_WR_MASKED_ATOMIC_CMP_AND_SWP);
	} else if (kind == RXE_LIKE_OP_ATOMIC_WRITE) {
		check(wqe->length == 8 && !wqe->num_sge);
	} else if (kind == RXE_LIKE_OP_FLUSH) {
		check(!(wqe->flush & ~(RL_FETH_TYPE | RL_FETH_LEVEL)) && !wqe->num_sge);
	} else {
		check(wqe->length <= rules->max_length && wqe->num_sge <= rules->max_sge);
		if (wqe->num_sge || kind == RXE_LIKE_OP_READ || kind == RXE_LIKE_OP_LOCAL)
			check(wqe->length == length);
		else
			check(wqe->length <= rules->max_inline);
	}
}

static void send_slot(const struct rl_wqe_rules *rules, const u8 *data, size_t size)
{
	size_t room = rl_wqe_room(rules->max_sge, rules->max_inline);
	struct rxe_send_wqe *slot = slot_from(data, size, sizeof(*slot) + room);
	struct rl_wqe *wqe = malloc(sizeof(*wqe) + room);
	struct rl_why why = {};

	if (rl_wqe_parse(wqe, slot, rules, &why))
		check_accepted(wqe, rules);
	else
		check(why.reason >= RXE_LIKE_REASON_WR_OPCODE &&
		      why.reason <= RXE_LIKE_REASON_WR_LENGTH);
	check(wqe->type && wqe->wr_id == slot->wr.wr_id && !wqe->status);
	free(wqe);
	free(slot);
}

static void receive_slot(u32 max_sge, const u8 *data, size_t size)
{
	size_t room = max_sge * sizeof(struct rxe_sge);
	struct rxe_recv_wqe *slot = slot_from(data, size, sizeof(*slot) + room);
	struct rl_recv *recv = malloc(sizeof(*recv) + room);
	struct rl_why why = {};

	if (rl_recv_parse(recv, slot, max_sge, &why))
		check(slot->dma.num_sge <= max_sge &&
		      recv->length == min(total_length(recv->sge, slot->dma.num_sge), U32_MAX));
	else
		check(why.reason == RXE_LIKE_REASON_WR_SGE_COUNT);
	check(recv->wr_id == slot->wr_id);
	free(recv);
	free(slot);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u8 types[] = { IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_XRC_INI };
	const struct limits *limits = (const void *)data;
	struct rl_wqe_rules rules;

	if (size < sizeof(*limits))
		return 0;
	rules = (struct rl_wqe_rules){
		.qp_type = types[limits->qp_type % ARRAY_SIZE(types)],
		.max_sge = limits->max_sge % 33,
		.max_inline = limits->max_inline * 1024 / 255,
		.max_length = 1U << (31 - limits->length_shift % 32),
		.atomics = !limits->atomics,
	};
	send_slot(&rules, data + sizeof(*limits), size - sizeof(*limits));
	receive_slot(rules.max_sge, data + sizeof(*limits), size - sizeof(*limits));
	return 0;
}
