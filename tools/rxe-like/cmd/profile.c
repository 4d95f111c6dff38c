// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like profile: real NICs' limits, taken from the mlx5 and irdma drivers of Linux 6.12. */
#include <stdio.h>
#include <stdlib.h>

#include "cmd/command.h"
#include "cmd/profile.h"
#include "util/print.h"
#include "util/vocabulary.h"

#define DRIVER(limit, value, note) \
	[RXE_LIKE_LIMIT_##limit] = { value, BASIS_DRIVER, note }
#define ASSUMED(limit, value, note) \
	[RXE_LIKE_LIMIT_##limit] = { value, BASIS_ASSUMED, note }

static const struct figure none[RXE_LIKE_LIMIT_END];

static const struct figure connectx[RXE_LIKE_LIMIT_END] = {
	ASSUMED(QP, 131072, "log_max_qp 17; the driver allows up to 18"),
	ASSUMED(QP_WR, 8192, "max_sq_size / 256, as mlx5_ib_calc_max_qp_wr() has it"),
	DRIVER(SEND_SGE, 30, "512 bytes less the control and address segments"),
	ASSUMED(RECV_SGE, 32, "max_wqe_sz_rq 512"),
	ASSUMED(INLINE, 828, "max_wqe_size less the overhead and an inline header"),
	ASSUMED(WQE_SIZE, 1024, "max_wqe_sz_sq"),
	ASSUMED(WQE_OVERHEAD, 192, "an RC WQE with room to bind a window"),
	ASSUMED(SQ_SIZE, 2097152, "log_max_qp_sz 15, in blocks of 64 bytes"),
	ASSUMED(RD_ATOMIC, 16, "log_max_ra_req_qp 4"),
	ASSUMED(CQE, 4194303, "log_max_cq_sz 22"),
	ASSUMED(SRQ_WR, 32767, "log_max_srq_sz 15"),
	ASSUMED(SRQ_SGE, 31, "one less than max_recv_sge"),
	ASSUMED(MSG_SIZE, 1073741824, "log_max_msg 30"),
	ASSUMED(ATOMICS, 1, "the firmware offers atomics, and masked ones of 4 to 32 bytes"),
	DRIVER(GLOBAL_ATOMICS, 0, "get_atomic_caps() reports at most IB_ATOMIC_HCA"),
	ASSUMED(DM_SIZE, 262144, "max_memic_size of a ConnectX-5; some cards have half"),
	DRIVER(CQ_PERIOD, 4095, "MLX5_MAX_CQ_PERIOD"),
	DRIVER(RATE, 0, "the driver limits the rate only of raw packet QPs"),
};

static const struct figure e810[RXE_LIKE_LIMIT_END] = {
	ASSUMED(QP, 262141, "the 2^18 that the driver asks the firmware for, less its own 3"),
	DRIVER(QP_WR, 4063, "IRDMA_MAX_QP_WRS"),
	DRIVER(SEND_SGE, 13, "IRDMA_MAX_WQ_FRAGMENT_COUNT"),
	DRIVER(RECV_SGE, 13, "IRDMA_MAX_WQ_FRAGMENT_COUNT"),
	DRIVER(INLINE, 101, "IRDMA_MAX_INLINE_DATA_SIZE"),
	DRIVER(WQE_SIZE, 256, "IRDMA_QP_WQE_MAX_SIZE"),
	ASSUMED(WQE_OVERHEAD, 16, "a 32-byte quantum holds the header and one SGE"),
	DRIVER(SQ_SIZE, 1040320, "32768 quanta less IRDMA_SQ_RSVD"),
	DRIVER(RD_ATOMIC, 127, "ICRDMA_MAX_IRD_SIZE"),
	DRIVER(CQE, 1048574, "IRDMA_MAX_CQ_SIZE - 1"),
	DRIVER(PD, 262141, "IRDMA_MAX_PDS less the driver's own 3"),
	DRIVER(SRQ, 0, "the driver has no SRQs"),
	DRIVER(SRQ_WR, 0, "the driver has no SRQs"),
	DRIVER(SRQ_SGE, 0, "the driver has no SRQs"),
	DRIVER(MSG_SIZE, 2147483647, "IRDMA_MAX_OUTBOUND_MSG_SIZE"),
	DRIVER(ATOMICS, 0, "the driver reports IB_ATOMIC_NONE"),
	DRIVER(GLOBAL_ATOMICS, 0, "the driver reports IB_ATOMIC_NONE"),
	DRIVER(XRCD, 0, "the driver has no XRC"),
	DRIVER(DM_SIZE, 0, "the driver has no device memory"),
	DRIVER(CQ_COUNT, 0, "the driver has no modify_cq"),
	DRIVER(CQ_PERIOD, 0, "the driver has no modify_cq"),
	DRIVER(RATE, 0, "the driver refuses IB_QP_RATE_LIMIT"),
};

static const struct profile {
	const char *name;
	const char *description;
	const struct figure *figures;
} profiles[] = {
	{ "none", "the device's own limits", none },
	{ "connectx", "NVIDIA ConnectX class (mlx5)", connectx },
	{ "e810", "Intel E810 class (irdma)", e810 },
};

const struct names profile_names = { NAMES("profile", profiles) };

const struct figure *profile_figures(unsigned int profile)
{
	return profiles[profile].figures;
}

static struct json_object *describe(const struct profile *profile)
{
	struct json_object *object = json_object_new_object(), *limits = json_object_new_array();

	put_text(object, "profile", profile->name);
	put_text(object, "description", profile->description);
	json_object_object_add(object, "limits", limits);
	for (unsigned int limit = 0; limit < RXE_LIKE_LIMIT_END; limit++) {
		const struct figure *figure = &profile->figures[limit];
		struct json_object *row;

		if (!figure->basis)
			continue;
		row = append_object(limits);
		put_text(row, "limit", name_of(&limit_names, limit));
		put_number(row, "value", figure->value);
		put_text(row, "basis", figure->basis == BASIS_DRIVER ? "driver" : "assumed");
		put_text(row, "note", figure->note);
	}
	return object;
}

static void print_profile(struct json_object *profile)
{
	struct json_object *row;

	printf("%s: %s\n", get_text(profile, "profile"), get_text(profile, "description"));
	for_each_item(row, json_object_object_get(profile, "limits"))
		printf("    %-15s %10s  %-7s  %s\n", get_text(row, "limit"), get_text(row, "value"),
		       get_text(row, "basis"), get_text(row, "note"));
}

static int profile(struct args *args)
{
	struct json_object *all = json_object_new_array();
	const char *name = args_word(args);

	args_end(args);
	if (name) {
		print_one(describe(&profiles[name_parse(&profile_names, name)]), print_profile);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		json_object_array_add(all, describe(&profiles[i]));
	print_all(all, print_profile);
	return EXIT_SUCCESS;
}

const struct command profile_command = {
	.summary = "list the limits of the NICs that a device can imitate",
	.help =
	"Usage: rxe-like profile [NAME]\n"
	"\n"
	"Each figure is marked 'driver' if the source of the NIC's Linux driver states it,\n"
	"and 'assumed' otherwise. 'rxe-like set DEVICE profile NAME' applies a profile.\n"
	"\n"
	"Example:\n"
	"  rxe-like profile e810\n",
	.run = profile,
};
