// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <infiniband/rxe_like.h>

#define REASON_NAME(number, id, name) [number] = name,

const char *rxe_like_reason_str(uint32_t vendor_err)
{
	static const char * const names[RXE_LIKE_REASON_END] = { RXE_LIKE_REASONS(REASON_NAME) };

	return vendor_err < RXE_LIKE_REASON_END ? names[vendor_err] : NULL;
}
