// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Test a reconnect path by breaking the connection on purpose.
 *
 * A client copies records to a server with RDMA writes, and reconnects when one
 * fails. main() makes the tenth write fail, and checks that no record is lost.
 *
 *	cc reconnect.c -o reconnect -lrdmacm -libverbs -lpthread
 *	sudo rxe-like up
 *	sudo ./reconnect ADDRESS	(the one that "up" printed)
 */
#include <err.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PORT	"7471"
#define RECORDS	100

/* The server's private data tells the client where to write. */
struct target {
	uint64_t address;
	uint32_t rkey;
};

static uint64_t journal[RECORDS];

static struct rdma_cm_id *create_endpoint(const char *address, int flags)
{
	struct rdma_addrinfo hints = { .ai_flags = flags, .ai_port_space = RDMA_PS_TCP }, *info;
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1, sizeof(*journal) }, .sq_sig_all = 1 };
	struct rdma_cm_id *id;

	if (rdma_getaddrinfo(address, PORT, &hints, &info))
		errx(1, "cannot resolve %s", address);
	if (rdma_create_ep(&id, info, NULL, &attr))
		err(1, "%s", address);
	rdma_freeaddrinfo(info);
	return id;
}

static void *serve(void *listener)
{
	struct ibv_mr *mr = rdma_reg_write(listener, journal, sizeof(journal));
	struct target target = { (uintptr_t)journal };
	struct rdma_conn_param param = { &target, sizeof(target) };
	struct rdma_cm_id *id, *previous = NULL;

	if (!mr)
		err(1, "rdma_reg_write");
	target.rkey = mr->rkey;
	while (!rdma_get_request(listener, &id) && !rdma_accept(id, &param)) {
		if (previous)
			rdma_destroy_ep(previous);
		previous = id;
	}
	err(1, "cannot accept");
}

static struct rdma_cm_id *connect_to(const char *address, struct target *target)
{
	struct rdma_cm_id *id = create_endpoint(address, 0);

	if (rdma_connect(id, NULL))
		err(1, "rdma_connect");
	memcpy(target, id->event->param.conn.private_data, sizeof(*target));
	return id;
}

/* The code under test. Returns how often it had to reconnect. */
static int copy_records(const char *address)
{
	struct target target;
	struct rdma_cm_id *id = connect_to(address, &target);
	int reconnections = 0;
	struct ibv_wc wc;

	for (uint64_t done = 0; done < RECORDS;) {
		uint64_t record = done + 1;

		if (rdma_post_write(id, NULL, &record, sizeof(record), NULL, IBV_SEND_INLINE,
				    target.address + done * sizeof(record), target.rkey) ||
		    rdma_get_send_comp(id, &wc) < 0)
			err(1, "cannot write");
		if (wc.status == IBV_WC_SUCCESS) {
			done++;
			continue;
		}
		printf("record %d: %s; reconnecting\n", (int)record, ibv_wc_status_str(wc.status));
		rdma_destroy_ep(id);
		id = connect_to(address, &target);
		reconnections++;
	}
	rdma_destroy_ep(id);
	return reconnections;
}

/* The rule selects this process alone, so other tests can share the device. */
static int add_fault(void)
{
	char command[256];
	FILE *output;
	int rule;

	snprintf(command, sizeof(command),
		 "rxe-like fault add \"$DEVICE\" complete --status retry_exc_err --pid %d --after 9 --count 1",
		 getpid());
	output = popen(command, "r");
	if (!output || fscanf(output, "%d", &rule) != 1 || pclose(output))
		errx(1, "cannot add the fault");
	return rule;
}

static void clear_fault(int rule)
{
	char command[64];

	snprintf(command, sizeof(command), "rxe-like fault clear \"$DEVICE\" %d", rule);
	if (system(command))
		errx(1, "cannot clear the fault");
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *listener;
	int rule, reconnections;
	pthread_t server;

	if (argc != 2)
		errx(2, "usage: reconnect ADDRESS");
	listener = create_endpoint(argv[1], RAI_PASSIVE);
	if (!listener->verbs)
		errx(1, "%s is not the address of an RDMA device", argv[1]);
	if (rdma_listen(listener, 1) || pthread_create(&server, NULL, serve, listener))
		err(1, "cannot listen");
	setenv("DEVICE", ibv_get_device_name(listener->verbs->device), 1);

	rule = add_fault();
	reconnections = copy_records(argv[1]);
	clear_fault(rule);

	for (unsigned int i = 0; i < RECORDS; i++)
		if (journal[i] != i + 1)
			errx(1, "record %u was lost", i + 1);
	printf("%d records, %d reconnection\n", RECORDS, reconnections);
	return reconnections != 1;
}
