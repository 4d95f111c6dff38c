// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * For slow/explore_programs_test.sh: planted_cm server|client [faulty]. The server takes rdma_cm
 * connections until it is killed, and the client makes one. With "faulty", each error path that is
 * marked PLANTED has a bug.
 */
#include <arpa/inet.h>
#include <assert.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PLANTED		faulty
#define KEEPALIVE_MS	3000
#define PATIENCE_MS	100000

static struct ibv_qp_init_attr shape = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };
static struct sockaddr_in address = { .sin_family = AF_INET };
static struct rdma_event_channel *channel;
static struct rdma_cm_id *connection;
static bool faulty;

/* Returns -1 if nothing comes in time. */
static int next_event(int ms, struct rdma_cm_id **id)
{
	struct rdma_cm_event *event;
	int type;

	if (poll(&(struct pollfd){ channel->fd, POLLIN }, 1, ms) < 1 ||
	    rdma_get_cm_event(channel, &event))
		return -1;
	type = event->event;
	*id = event->id;
	rdma_ack_cm_event(event);
	return type;
}

static void drop(struct rdma_cm_id *id)
{
	if (id->qp)
		rdma_destroy_qp(id);
	rdma_destroy_id(id);
	connection = NULL;
}

static void take(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = shape;

	connection = id;
	if (rdma_create_qp(id, NULL, &attr)) {
		rdma_reject(id, NULL, 0);
		if (!PLANTED)
			drop(id);
	} else if (rdma_accept(id, NULL)) {
		rdma_reject(id, NULL, 0);
		connection = NULL;
		if (!PLANTED)
			drop(id);
	}
}

static void keep_alive(void)
{
	if (connection)
		printf("QP %u is still there\n", connection->qp->qp_num);
}

/* Like many a server, this one takes its time over the report of a crash. */
static void last_words(int number)
{
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC;)
		;
	signal(number, SIG_DFL);
	kill(getpid(), number);
}

static int serve(struct rdma_cm_id *listener)
{
	struct rdma_cm_id *id;

	signal(SIGSEGV, last_words);
	if (rdma_bind_addr(listener, (void *)&address) || rdma_listen(listener, 1))
		return EXIT_FAILURE;
	for (;;) {
		int event = next_event(KEEPALIVE_MS, &id);

		if (event < 0)
			keep_alive();
		else if (event == RDMA_CM_EVENT_CONNECT_REQUEST)
			take(id);
		else if (id == listener)
			return EXIT_FAILURE;
		else if (event != RDMA_CM_EVENT_ESTABLISHED)
			drop(id);
	}
}

static int visit(struct rdma_cm_id *id)
{
	int event;

	if (rdma_resolve_addr(id, NULL, (void *)&address, 1000) ||
	    next_event(PATIENCE_MS, &id) != RDMA_CM_EVENT_ADDR_RESOLVED ||
	    rdma_resolve_route(id, 1000))
		return EXIT_FAILURE;
	event = next_event(PATIENCE_MS, &id);
	assert(event == RDMA_CM_EVENT_ROUTE_RESOLVED || !PLANTED);
	if (event != RDMA_CM_EVENT_ROUTE_RESOLVED || rdma_create_qp(id, NULL, &shape) ||
	    rdma_connect(id, NULL))
		return EXIT_FAILURE;
	do
		event = next_event(PATIENCE_MS, &id);
	while ((event == RDMA_CM_EVENT_UNREACHABLE || event < 0) && PLANTED);
	if (event != RDMA_CM_EVENT_ESTABLISHED)
		return EXIT_FAILURE;
	rdma_disconnect(id);
	drop(id);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *id;

	faulty = argc > 2 && !strcmp(argv[2], "faulty");
	address.sin_port = htons(7471);
	address.sin_addr.s_addr = inet_addr("192.0.2.2");
	channel = rdma_create_event_channel();
	if (argc < 2 || !channel || rdma_create_id(channel, &id, NULL, RDMA_PS_TCP))
		return EXIT_FAILURE;
	return !strcmp(argv[1], "server") ? serve(id) : visit(id);
}
