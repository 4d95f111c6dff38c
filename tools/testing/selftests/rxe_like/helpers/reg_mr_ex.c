// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Uses ibv_reg_mr_ex(), which it looks up, so that it builds against any rdma-core. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "system.h"
#include "transfer.h"

enum { IOVA = 1, ADDR = 2, FD = 4, FD_OFFSET = 8 };

struct init_attr {
	size_t length;
	int access;
	uint64_t comp_mask, iova;
	void *addr;
	int fd;
	uint64_t fd_offset, later_fields[4];
};

static struct ibv_mr *(*reg_mr_ex)(struct ibv_pd *pd, struct init_attr *attr);
static struct endpoint a, b;

static void write_through(struct init_attr attr, uint64_t address, const uint8_t *memory)
{
	struct ibv_mr *mr = reg_mr_ex(b.pd, &attr);

	check(mr);
	fill_pattern(a.buf, 8, attr.comp_mask);
	perform(&a, IBV_WR_RDMA_WRITE, .len = 8, .rkey = mr->rkey, .remote_addr = address);
	check(has_pattern(memory, 8, attr.comp_mask) && !ibv_dereg_mr(mr));
}

int main(void)
{
	int rights = IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS;
	struct init_attr attr = { 4096, rights, ADDR, 0x5000 };
	uint8_t *data;

	reg_mr_ex = dlsym(RTLD_DEFAULT, "ibv_reg_mr_ex");
	if (!reg_mr_ex)
		return puts("absent") < 0;
	ep_open_pair(&a, &b, NULL);
	ep_connect(&a, &b);
	attr.addr = b.buf;
	write_through(attr, (uintptr_t)b.buf, b.buf);
	attr.comp_mask = ADDR | IOVA;
	write_through(attr, attr.iova, b.buf);
	attr.comp_mask = IOVA;
	check(!reg_mr_ex(b.pd, &attr) && (errno == EINVAL || errno == EOPNOTSUPP));
	if (kernel_has_udmabuf()) {
		attr.comp_mask = FD | FD_OFFSET | IOVA;
		attr.fd = open_udmabuf(8192, false, &data);
		attr.fd_offset = 4096;
		write_through(attr, attr.iova, data + 4096);
	}
	return puts("works") < 0;
}
