/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The opcodes of work requests, for the module and for user space alike. */
#ifndef RXE_LIKE_OPCODE_H
#define RXE_LIKE_OPCODE_H

#include "rxe_like_netlink.h"

/* X(the number of IB_WR_* and IBV_WR_*, its name, its RXE_LIKE_OP_* kind, arg) */
#define RXE_LIKE_WR_OPCODES(X, arg)			\
	X(0, "rdma_write", WRITE, arg)			\
	X(1, "rdma_write_with_imm", WRITE, arg)		\
	X(2, "send", SEND, arg)				\
	X(3, "send_with_imm", SEND, arg)		\
	X(4, "rdma_read", READ, arg)			\
	X(5, "atomic_cmp_and_swp", ATOMIC, arg)		\
	X(6, "atomic_fetch_and_add", ATOMIC, arg)	\
	X(7, "local_inv", LOCAL, arg)			\
	X(8, "bind_mw", LOCAL, arg)			\
	X(9, "send_with_inv", SEND, arg)		\
	X(12, "masked_atomic_cmp_and_swp", ATOMIC, arg)	\
	X(13, "masked_atomic_fetch_and_add", ATOMIC, arg)\
	X(14, "flush", FLUSH, arg)			\
	X(15, "atomic_write", ATOMIC_WRITE, arg)	\
	X(32, "reg_mr", LOCAL, arg)	/* only for kernel consumers */

#define RXE_LIKE_WR_KIND_IF(number, name, kind, opcode) (opcode) == (number) ? RXE_LIKE_OP_##kind :

/* A constant if @opcode is one. It is RXE_LIKE_OP_UNSPEC for an opcode that does not exist. */
#define RXE_LIKE_WR_KIND(opcode)	\
	(RXE_LIKE_WR_OPCODES(RXE_LIKE_WR_KIND_IF, opcode) RXE_LIKE_OP_UNSPEC)

#endif
