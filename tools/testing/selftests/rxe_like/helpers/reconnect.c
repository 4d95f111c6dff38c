// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: reconnect ROUNDS CLIENT_IPV4 SERVER_IPV4: connect with rdma_cm, send once, disconnect. */
#include <arpa/inet.h>
#include <rdma/rdma_verbs.h>
#include <stdlib.h>

#include "work.h"

static struct rdma_event_channel *client_events, *server_events;

static struct rdma_cm_id *await(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	if (!readable(channel->fd, WAIT_MS) || rdma_get_cm_event(channel, &event))
		fail("no %s", rdma_event_str(type));
	if (event->event != type)
		fail("%s instead of %s", rdma_event_str(event->event), rdma_event_str(type));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

static void add_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };

	check(!rdma_create_qp(id, NULL, &attr));
}

static void destroy(struct rdma_cm_id *id)
{
	rdma_destroy_qp(id);
	check(!rdma_destroy_id(id));
}

static void connect_once(struct sockaddr *from, struct sockaddr *to)
{
	struct rdma_cm_id *client, *server;

	check(!rdma_create_id(client_events, &client, NULL, RDMA_PS_TCP));
	/* If ARP answers at once, the RDMA core misses that and waits all of this time. */
	check(!rdma_resolve_addr(client, from, to, 1000));
	await(client_events, RDMA_CM_EVENT_ADDR_RESOLVED);
	check(!rdma_resolve_route(client, WAIT_MS));
	await(client_events, RDMA_CM_EVENT_ROUTE_RESOLVED);
	add_qp(client);
	check(!rdma_connect(client, NULL));

	server = await(server_events, RDMA_CM_EVENT_CONNECT_REQUEST);
	add_qp(server);
	check(!rdma_post_recvv(server, NULL, NULL, 0));
	check(!rdma_accept(server, NULL));
	await(client_events, RDMA_CM_EVENT_ESTABLISHED);
	await(server_events, RDMA_CM_EVENT_ESTABLISHED);

	check(!rdma_post_sendv(client, NULL, NULL, 0, 0));
	expect_ok(server->recv_cq, 0);

	check(!rdma_disconnect(client));
	await(server_events, RDMA_CM_EVENT_DISCONNECTED);
	check(!rdma_disconnect(server));
	await(client_events, RDMA_CM_EVENT_DISCONNECTED);
	destroy(server);
	destroy(client);
}

int main(int argc, char **argv)
{
	struct sockaddr_in from = { AF_INET }, to = { AF_INET };
	struct rdma_cm_id *listener;

	check(argc == 4 && inet_aton(argv[2], &from.sin_addr) && inet_aton(argv[3], &to.sin_addr));
	client_events = rdma_create_event_channel();
	server_events = rdma_create_event_channel();
	check(client_events && server_events);
	check(!rdma_create_id(server_events, &listener, NULL, RDMA_PS_TCP));
	check(!rdma_bind_addr(listener, (struct sockaddr *)&to) && !rdma_listen(listener, 1));
	to.sin_port = rdma_get_src_port(listener);

	for (int round = atoi(argv[1]); round > 0; round--)
		connect_once((struct sockaddr *)&from, (struct sockaddr *)&to);
	return 0;
}
