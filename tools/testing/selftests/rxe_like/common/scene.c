// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Runs scenes, and has what they share. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define HANG_SECONDS 60

static struct endpoint ends[2];
struct endpoint *const a = &ends[0], *const b = &ends[1];
bool wrong;

static pthread_t thread;
static bool is_ending;

void complete(struct ibv_cq *cq, int count)
{
	while (count--)
		check(spin_for_wc(cq).status == IBV_WC_SUCCESS);
}

int patience_ms(void)
{
	return wrong ? WAIT_MS / 8 : WAIT_MS;
}

static struct ibv_wc spin(struct ibv_cq *cq, int ms)
{
	uint64_t deadline = now_ms() + ms;
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)) && now_ms() < deadline)
		;
	check(polled == 1);
	return wc;
}

struct ibv_wc spin_for_wc(struct ibv_cq *cq)
{
	return spin(cq, WAIT_MS);
}

void spin_briefly(struct ibv_cq *cq)
{
	spin(cq, patience_ms());
}

void connect_siblings(struct endpoint *a2, struct endpoint *b2)
{
	ep_open_sibling(a2, a);
	ep_open_sibling(b2, b);
	ep_connect(a2, b2);
}

static void *run_thread(void *function)
{
	((void (*)(void))function)();
	return NULL;
}

void start_thread(void (*function)(void))
{
	is_ending = false;
	check(!pthread_create(&thread, NULL, run_thread, function));
}

void end_thread(void)
{
	__atomic_store_n(&is_ending, true, __ATOMIC_RELAXED);
	check(!pthread_join(thread, NULL));
}

bool thread_should_end(void)
{
	return __atomic_load_n(&is_ending, __ATOMIC_RELAXED);
}

struct rdma_cm_event *cm_expect(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;

	check(readable(channel->fd, WAIT_MS) && !rdma_get_cm_event(channel, &event));
	if (event->event != type)
		fail("got %s, not %s", rdma_event_str(event->event), rdma_event_str(type));
	return event;
}

void cm_await(struct cm_end *end, enum rdma_cm_event_type type)
{
	check(!rdma_ack_cm_event(cm_expect(end->channel, type)));
}

void cm_open(struct cm_end *end)
{
	*end = (struct cm_end){ .channel = rdma_create_event_channel() };
	check(end->channel && !rdma_create_id(end->channel, &end->id, NULL, RDMA_PS_TCP));
}

void cm_bind(struct cm_end *listener)
{
	struct sockaddr_in address = { AF_INET, 0, { inet_addr("192.0.2.2") } };

	cm_open(listener);
	check(!rdma_bind_addr(listener->id, (void *)&address));
}

void cm_listen(struct cm_end *listener)
{
	cm_bind(listener);
	check(!rdma_listen(listener->id, 1));
}

static void cm_add_qp(struct cm_end *end)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 4, 4, 1, 1 } };

	check(!rdma_create_qp(end->id, NULL, &attr));
	end->mr = rdma_reg_msgs(end->id, end->buf, sizeof(end->buf));
	check(end->mr);
}

void cm_resolve(struct cm_end *client, const struct cm_end *listener)
{
	struct sockaddr_in source = { AF_INET, 0, { inet_addr("192.0.2.1") } };

	cm_open(client);
	check(!rdma_resolve_addr(client->id, (void *)&source, rdma_get_local_addr(listener->id),
				 WAIT_MS / 4));
	cm_await(client, RDMA_CM_EVENT_ADDR_RESOLVED);
	check(!rdma_resolve_route(client->id, WAIT_MS));
	cm_await(client, RDMA_CM_EVENT_ROUTE_RESOLVED);
	cm_add_qp(client);
}

void cm_take(struct cm_end *server, const struct cm_end *listener)
{
	struct rdma_cm_event *event = cm_expect(listener->channel, RDMA_CM_EVENT_CONNECT_REQUEST);

	*server = (struct cm_end){ .id = event->id };
	rdma_ack_cm_event(event);
	cm_add_qp(server);
}

void cm_close(struct cm_end *end)
{
	if (end->id->qp)
		rdma_destroy_qp(end->id);
	check((!end->mr || !rdma_dereg_mr(end->mr)) && !rdma_destroy_id(end->id));
	if (end->channel)
		rdma_destroy_event_channel(end->channel);
}

static void stage(const struct scene *scene)
{
	program_invocation_short_name = (char *)scene->name;
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	alarm(HANG_SECONDS);
	ep_open_pair(a, b, &scene->opts);
	ep_connect(a, b);
	scene->play();
	ep_close(a);
	ep_close(b);
	exit(0);
}

static bool is_chosen(const struct scene *scene, char **names)
{
	bool all = !*names;

	while (*names && strcmp(*names, scene->name))
		names++;
	return all || *names;
}

int play_scenes(const struct scene *scenes, size_t count, char **argv)
{
	static const char *const words[] = {
		"found", "fails_noted", "noted", "fails", "sometimes", "unseen",
	};
	int status;

	check(argv[1] && argv[2]);
	wrong = !strcmp(argv[1], "wrong");
	for (const struct scene *scene = scenes; scene < scenes + count; scene++) {
		if (!is_chosen(scene, argv + 3))
			continue;
		if (!strcmp(argv[1], "list")) {
			printf("%s %s %s\n", scene->name, scene->kind, words[scene->outcome]);
			continue;
		}
		for (int runs = atoi(argv[2]); runs > 0; runs--) {
			pid_t child = fork();

			if (!child)
				stage(scene);
			check(waitpid(child, &status, 0) == child);
			if (status)
				dprintf(STDOUT_FILENO, "%s failed\n", scene->name);
		}
	}
	return 0;
}
