// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Makes a connection fail as if its peer had refused it or were gone. The connection manager's
 * message is spoilt as it is posted, so both ends then take their real paths. The manager keeps
 * that buffer for its retries, which therefore fail too.
 */
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#include "verbs/verbs.h"

/* These are from chapter 12.6 of the specification. */
#define CM_REQ			0x10
#define CM_REP			0x13
#define CM_SIDR_REQ		0x17
#define SERVICE_ID_OFFSET	8

/* No class has this version, and no service's ID begins with this byte. */
#define UNKNOWN			0xff

/* @wr is being posted on QP 1, where the header has one SGE and the rest another. */
void rl_spoil_cm_message(struct rl_dev *dev, const struct ib_send_wr *wr)
{
	struct ib_mad_hdr *header;
	bool asks;
	u8 *service;

	if (wr->num_sge != 2 || wr->sg_list[0].length < sizeof(*header) ||
	    wr->sg_list[1].length <= SERVICE_ID_OFFSET)
		return;
	header = (void *)(uintptr_t)wr->sg_list[0].addr;
	service = (u8 *)(uintptr_t)wr->sg_list[1].addr + SERVICE_ID_OFFSET;
	if (header->mgmt_class != IB_MGMT_CLASS_CM || header->class_version == UNKNOWN)
		return;

	asks = header->attr_id == cpu_to_be16(CM_REQ) ||
	       header->attr_id == cpu_to_be16(CM_SIDR_REQ);
	if (asks && *service != UNKNOWN && rl_fault_verb(dev, RXE_LIKE_VERB_CM_REJECTED, 0))
		*service = UNKNOWN;
	else if ((asks || header->attr_id == cpu_to_be16(CM_REP)) &&
		 rl_fault_verb(dev, RXE_LIKE_VERB_CM_UNREACHABLE, 0))
		header->class_version = UNKNOWN;
}
