// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: rds datagrams|write|read|atomic FROM TO: one exchange between two local addresses. */
#include <arpa/inet.h>
#include <err.h>
#include <linux/rds.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#define SIZE (96 * 1024)

struct end {
	int fd;
	struct sockaddr_in address;
	uint8_t data[SIZE] __attribute__((aligned(4096)));
};

union control {
	struct cmsghdr header;
	char space[256];
};

static struct end from, to;

static void open_end(struct end *end, const char *address)
{
	int transport = RDS_TRANS_IB;

	end->address.sin_family = AF_INET;
	end->address.sin_port = htons(4791);
	end->address.sin_addr.s_addr = inet_addr(address);
	end->fd = socket(AF_RDS, SOCK_SEQPACKET, 0);
	if (end->fd < 0 ||
	    setsockopt(end->fd, SOL_RDS, SO_RDS_TRANSPORT, &transport, sizeof(transport)) ||
	    bind(end->fd, (struct sockaddr *)&end->address, sizeof(end->address)))
		err(1, "RDS socket on %s", address);
	if (getrandom(end->data, SIZE, 0) != SIZE)
		err(1, "getrandom");
}

static void send_data(size_t length)
{
	if (sendto(from.fd, from.data, length, 0, (struct sockaddr *)&to.address,
		   sizeof(to.address)) != length)
		err(1, "sendto");
}

static void exchange(size_t length)
{
	from.data[0]++;
	send_data(length);
	if (recv(to.fd, to.data, SIZE, 0) != length || memcmp(from.data, to.data, length))
		errx(1, "a datagram of %zu bytes differs", length);
}

static void send_control(struct end *sender, struct end *receiver, int type, void *args,
			 size_t size)
{
	union control control = {
		.header = { .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_RDS, .cmsg_type = type },
	};
	struct msghdr message = {
		.msg_name = &receiver->address,
		.msg_namelen = sizeof(receiver->address),
		.msg_iov = &(struct iovec){ "", 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = CMSG_SPACE(size),
	};

	memcpy(CMSG_DATA(&control.header), args, size);
	if (sendmsg(sender->fd, &message, 0) < 0)
		err(1, "control message %d", type);
}

static void receive_control(struct end *end, int type, void *result, size_t size)
{
	union control control = {};
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };

	if (recvmsg(end->fd, &message, 0) < 0 || control.header.cmsg_type != type)
		errx(1, "control message %d did not arrive", type);
	memcpy(result, CMSG_DATA(&control.header), size);
}

/* RDS registers memory only on a connection that is up, hence the datagram. */
static rds_rdma_cookie_t map_target(void)
{
	struct rds_get_mr_args args = {
		.vec = { (uintptr_t)to.data, SIZE },
		.flags = RDS_RDMA_READWRITE,
	};
	rds_rdma_cookie_t cookie;

	exchange(1);
	send_control(&to, &from, RDS_CMSG_RDMA_MAP, &args, sizeof(args));
	receive_control(&from, RDS_CMSG_RDMA_DEST, &cookie, sizeof(cookie));
	return cookie;
}

static int operate(int type, void *args, size_t size)
{
	struct rds_rdma_notify notification;

	send_control(&from, &to, type, args, size);
	receive_control(&from, RDS_CMSG_RDMA_STATUS, &notification, sizeof(notification));
	return notification.status;
}

static void rdma(uint64_t direction)
{
	struct rds_iovec local = { (uintptr_t)from.data, SIZE };
	struct rds_rdma_args args = {
		.cookie = map_target(),
		.remote_vec.bytes = SIZE,
		.local_vec_addr = (uintptr_t)&local,
		.nr_local = 1,
		.flags = direction | RDS_RDMA_NOTIFY_ME,
	};
	int status = operate(RDS_CMSG_RDMA_ARGS, &args, sizeof(args));

	if (status != RDS_RDMA_SUCCESS)
		errx(1, "RDMA ended with status %d", status);
	if (memcmp(from.data, to.data, SIZE))
		errx(1, "the two buffers differ");
}

/* RDS registers its memory without the right to atomics, so this one must be refused. */
static void fetch_add(void)
{
	struct rds_atomic_args args = {
		.cookie = map_target(),
		.local_addr = (uintptr_t)from.data,
		.fadd.add = 1,
		.flags = RDS_RDMA_NOTIFY_ME,
	};
	uint8_t before[8];
	int status;

	memcpy(before, to.data, sizeof(before));
	status = operate(RDS_CMSG_ATOMIC_FADD, &args, sizeof(args));
	if (status != RDS_RDMA_REMOTE_ERROR)
		errx(1, "the atomic ended with status %d", status);
	if (memcmp(before, to.data, sizeof(before)))
		errx(1, "a refused atomic changed its target");
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: rds datagrams|write|read|atomic FROM TO");
	open_end(&from, argv[2]);
	open_end(&to, argv[3]);

	if (!strcmp(argv[1], "datagrams"))
		for (size_t length = 1; length <= SIZE; length += length / 4 + 1)
			exchange(length);
	else if (!strcmp(argv[1], "write"))
		rdma(RDS_RDMA_READWRITE);
	else if (!strcmp(argv[1], "read"))
		rdma(0);
	else if (!strcmp(argv[1], "atomic"))
		fetch_add();
	else
		errx(2, "no exchange '%s'", argv[1]);
	return 0;
}
