// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: exp_in_cxx DEVICE
 *
 * Built as an unchanged project would be: C++11, with CPATH, and linked to libibverbs alone.
 * Prints what the device says of masked atomics, and what posting one to a QP in RESET returns.
 */
#include <infiniband/verbs.h>

static const char *name_of(ibv_qp_type type)
{
	switch (type) {
	case IBV_EXP_QPT_DC_INI:
		return "dc";
	default:
		return "rc";
	}
}

int main(int argc, char **argv)
{
	ibv_device **device = ibv_get_device_list(NULL);
	ibv_exp_send_wr wr = {}, *bad = NULL;
	ibv_exp_qp_init_attr init = {};
	ibv_exp_device_attr attr = {};
	ibv_sge sge = {};

	while (*device && strcmp(ibv_get_device_name(*device), argv[1]))
		device++;
	ibv_context *context = *device ? ibv_open_device(*device) : NULL;

	if (!context || ibv_exp_query_device(context, &attr))
		return 1;
	init.send_cq = ibv_exp_create_cq(context, 1, NULL, NULL, 0, NULL);
	init.recv_cq = init.send_cq;
	init.cap = { 1, 1, 1, 1, 0 };
	init.qp_type = IBV_QPT_RC;
	init.comp_mask = IBV_EXP_QP_INIT_ATTR_PD | IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG;
	init.pd = ibv_alloc_pd(context);
	init.max_atomic_arg = 32;
	ibv_qp *qp = ibv_exp_create_qp(context, &init);

	if (!qp)
		return 1;
	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.exp_opcode = IBV_EXP_WR_EXT_MASKED_ATOMIC_FETCH_AND_ADD;
	wr.exp_send_flags = IBV_EXP_SEND_EXT_ATOMIC_INLINE;
	wr.ext_op.masked_atomics.log_arg_sz = 3;
	int err = ibv_exp_post_send(qp, &wr, &bad);

	printf("%s sizes %u: %s\n", name_of(qp->qp_type),
	       (unsigned int)attr.masked_atomic.masked_log_atomic_arg_sizes, strerror(err));
	return bad != &wr;
}
