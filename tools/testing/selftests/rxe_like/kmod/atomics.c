// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "consumer.h"

#define VECTORS 204

static struct vector {
	bool is_add;
	u64 initial, compare_add, compare_add_mask, swap, swap_mask, final;
} vectors[VECTORS];
static int vector_count;

int add_vector(const char *line)
{
	struct vector *v = &vectors[vector_count];
	char op[8];

	if (vector_count == VECTORS)
		return -ENOSPC;
	if (sscanf(line, "%7s %llx %llx %llx %llx %llx %llx", op, &v->initial, &v->compare_add,
		   &v->compare_add_mask, &v->swap, &v->swap_mask, &v->final) != 7)
		return -EINVAL;
	v->is_add = !strcmp(op, "MFADD");
	vector_count++;
	return 0;
}

static void post_vector(struct end *a, struct end *b, int i)
{
	struct ib_sge sge = end_sge(a, 8 * i, 8);
	const struct vector *v = &vectors[i];
	struct ib_atomic_wr wr = {
		.wr = {
			.wr_id = i,
			.sg_list = &sge,
			.num_sge = 1,
			.opcode = v->is_add ? IB_WR_MASKED_ATOMIC_FETCH_AND_ADD :
					      IB_WR_MASKED_ATOMIC_CMP_AND_SWP,
		},
		.remote_addr = b->mr->iova + 8 * i,
		.rkey = b->mr->rkey,
		.compare_add = v->compare_add,
		.compare_add_mask = v->compare_add_mask,
		.swap = v->swap,
		.swap_mask = v->swap_mask,
	};

	((u64 *)a->buf)[i] = ~v->initial;
	((u64 *)b->buf)[i] = v->initial;
	post(a, &wr.wr);
}

static void finish_vector(struct end *a, struct end *b, int i)
{
	struct ib_wc wc = expect_wc(a, i, IB_WC_SUCCESS);
	const struct vector *v = &vectors[i];

	expect(wc.opcode == (v->is_add ? IB_WC_MASKED_FETCH_ADD : IB_WC_MASKED_COMP_SWAP));
	expect(wc.byte_len == 8);
	expect(((u64 *)a->buf)[i] == v->initial);
	expect(((u64 *)b->buf)[i] == v->final);
}

void test_vectors(struct end *a, struct end *b)
{
	expect(vector_count == VECTORS);
	expect(a->device->attrs.masked_atomic_cap == IB_ATOMIC_GLOB);
	for (int i = 0; i < VECTORS + CQ_CAPACITY && !case_failed(); i++) {
		if (i >= CQ_CAPACITY)
			finish_vector(a, b, i - CQ_CAPACITY);
		if (i < VECTORS)
			post_vector(a, b, i);
	}
}
