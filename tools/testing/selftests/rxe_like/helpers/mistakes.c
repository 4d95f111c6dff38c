// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: mistakes list|wrong|right STYLE [RUNS [SCENE...]]
 *
 * Programs for "rxe-like check". Each scene is a mistake and its correct twin, and
 * runs in a process of its own. A wrong one makes its mistake once. "list" prints
 * the scenes with the finding that each should draw. STYLE is one of:
 *
 *	post	ibv_post_send(), between two devices
 *	wr	ibv_wr_*() and extended CQs, within one device
 *	threads	in a thread, while another keeps polling
 *	srq	with SRQs
 *	xrc	over XRC, unless the scene names its type of QP
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system.h"
#include "work.h"

#define LEN		64
#define PAGE		4096
#define OLD		1
#define NEW		2
#define CHECK_STATUS	66
#define SLEEP_MS	500
#define RACED_ROUNDS	1000

#define SEND_OPS	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE | \
			 IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

#define try_submit(ep, ...)	submit_work(ep, &(struct work){ .op = __VA_ARGS__ })
#define submit(ep, ...)		check(!try_submit(ep, __VA_ARGS__))

static struct endpoint ends[2], *a = &ends[0], *b = &ends[1];
/* ep_close() leaves PDs and regions to the device. From here LeakSanitizer still reaches them. */
struct endpoint left_to_closing[2];
static const char *style;
static bool wrong, is_over;
static uint32_t srq_number;

static bool in_style(const char *name)
{
	return !strcmp(style, name);
}

static int submit_work(struct endpoint *ep, const struct work *work)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(ep->qp);
	struct ibv_send_wr wr;
	struct ibv_sge sge;

	if (work->op == OP_MASKED_FETCH_ADD)
		return post_work(ep, work);
	build_send(ep, work, &wr, &sge);
	wr.qp_type.xrc.remote_srqn = srq_number;
	if (!qp)
		return post_send_wr(ep, &wr);
	ibv_wr_start(qp);
	qp->wr_id = wr.wr_id;
	qp->wr_flags = wr.send_flags;
	if (wr.opcode == IBV_WR_SEND)
		ibv_wr_send(qp);
	else if (wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		ibv_wr_atomic_fetch_add(qp, wr.wr.atomic.rkey, wr.wr.atomic.remote_addr,
					wr.wr.atomic.compare_add);
	else if (wr.opcode == IBV_WR_RDMA_READ)
		ibv_wr_rdma_read(qp, wr.wr.rdma.rkey, wr.wr.rdma.remote_addr);
	else
		ibv_wr_rdma_write(qp, wr.wr.rdma.rkey, wr.wr.rdma.remote_addr);
	if (ep->ah)
		ibv_wr_set_ud_addr(qp, ep->ah, wr.wr.ud.remote_qpn, wr.wr.ud.remote_qkey);
	if (wr.send_flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data(qp, (void *)(uintptr_t)sge.addr, sge.length);
	else
		ibv_wr_set_sge(qp, sge.lkey, sge.addr, sge.length);
	return ibv_wr_complete(qp);
}

static bool poll_extended(struct ibv_cq_ex *cq, enum ibv_wc_status *status)
{
	if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		return false;
	*status = cq->status;
	ibv_end_poll(cq);
	return true;
}

static enum ibv_wc_status next_status(struct endpoint *ep)
{
	enum ibv_wc_status status;

	if (!ep->opts.cq_ex)
		return wait_wc(ep->cq).status;
	wait_until(poll_extended((struct ibv_cq_ex *)ep->cq, &status));
	return status;
}

static void complete(struct endpoint *ep, int count)
{
	while (count--)
		check(next_status(ep) == IBV_WC_SUCCESS);
}

static void *map_page(void *where)
{
	void *page = mmap(where, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);

	check(page != MAP_FAILED);
	return page;
}

static struct ibv_mr *reg(struct endpoint *ep, void *start)
{
	struct ibv_mr *mr = ibv_reg_mr(ep->pd, start, PAGE, IBV_ACCESS_LOCAL_WRITE);

	check(mr);
	return mr;
}

static void write_from(struct ibv_mr *mr)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = (uintptr_t)mr->addr + LEN,
	       .lkey = mr->lkey);
}

static void receive_into(struct ibv_mr *mr)
{
	check(!post_recv_sges(b, 0, &(struct ibv_sge){ (uintptr_t)mr->addr, LEN, mr->lkey }, 1));
}

/* A wrong scene polls after its mistake, and a right one before. */
static void complete_if(bool now)
{
	complete(a, now);
}

static void source_written(void)
{
	post_recv(b, 0, 0, LEN);
	a->buf[LEN - 1] = OLD;
	submit(a, IBV_WR_SEND, .len = LEN);
	complete_if(!wrong);
	a->buf[LEN - 1] = NEW;
	complete_if(wrong);
	complete(b, 1);
	check(b->buf[LEN - 1] == (wrong ? NEW : OLD));
}

static void unsignalled_source_written(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = 3 * PAGE, .unsignalled = true);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .offset = 4 * PAGE);
	complete_if(!wrong);
	a->buf[PAGE + 1] = NEW;
	complete_if(wrong);
}

static void one_completion_short(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .offset = LEN);
	complete(a, 2 - wrong);
	a->buf[LEN] = NEW;
	complete_if(wrong);
}

static void reused_before_reply(void)
{
	post_recv(a, 0, PAGE, LEN);
	post_recv(b, 0, 0, LEN);
	submit(a, IBV_WR_SEND, .len = LEN, .unsignalled = true);
	a->buf[0] = wrong;
	complete(b, 1);
	submit(b, IBV_WR_SEND, .len = LEN, .unsignalled = true);
	complete(a, 1);
	a->buf[0] = NEW;
}

static void reused_without_inline(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .flags = wrong ? 0 : IBV_SEND_INLINE);
	a->buf[0] = NEW;
	complete(a, 1);
}

static void source_freed(void)
{
	void *block = calloc(1, PAGE);

	write_from(reg(a, block));
	complete_if(!wrong);
	free(block);
	complete_if(wrong);
}

static void source_unmapped(void)
{
	void *page = map_page(NULL);

	write_from(reg(a, page));
	complete_if(!wrong);
	munmap(page, PAGE);
	complete_if(wrong);
}

static void source_unmapped_unseen(void)
{
	void *page = map_page(NULL);

	write_from(reg(a, page));
	complete_if(!wrong);
	syscall(SYS_munmap, page, PAGE);
	complete_if(wrong);
}

static void result_sent_inline(void)
{
	submit(a, IBV_WR_RDMA_READ, .len = LEN);
	complete_if(!wrong);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = PAGE,
	       .flags = IBV_SEND_INLINE | IBV_SEND_FENCE);
	complete(a, 1 + wrong);
}

/* The compiler does not know the length, and so calls the function. */
static void copy_out(struct endpoint *ep)
{
	memcpy(ep->buf + PAGE, ep->buf, ep->opts.cap.max_inline_data);
}

/* Only a sanitizer sees this mistake. */
static void read_used_early(void)
{
	submit(a, IBV_WR_RDMA_READ, .len = LEN);
	complete_if(!wrong);
	copy_out(a);
	complete_if(wrong);
}

static void one_buffer_for_both(void)
{
	post_recv(a, 0, 0, LEN);
	post_recv(b, 0, 0, LEN);
	memcpy(a->buf, a->buf + PAGE, a->opts.cap.max_inline_data);
	submit(a, IBV_WR_SEND, .len = LEN);
	complete(a, 1);
	copy_out(b);
	complete(b, 1);
	submit(b, IBV_WR_SEND, .len = LEN);
	complete(b, 1);
	complete(a, 1);
}

/* A deadline may pass on a busy machine, so this needs to see a result late only once. */
static void results_come_late(void)
{
	bool late_read = false;

	for (int round = 1; round < 5; round++) {
		b->buf[0] = round;
		submit(a, IBV_WR_RDMA_READ, .len = LEN);
		late_read |= a->buf[0] != round;
		complete(a, 1);
		post_recv(b, 0, PAGE, LEN);
		submit(a, IBV_WR_SEND, .len = LEN);
		complete(a, 1);
		check(b->buf[PAGE] == round);
		complete(b, 1);
	}
	check(late_read && a->mr->lkey != a->mr->rkey);
}

static void spinning_advances(void)
{
	for (int round = 1; round < 20; round++) {
		a->buf[0] = round;
		post_recv(b, 0, PAGE, LEN);
		submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = true);
		submit(a, IBV_WR_SEND, .len = LEN, .unsignalled = true);
		wait_until(b->buf[0] == round && b->buf[PAGE] == round);
		complete(b, 1);
	}
}

static void child_goes_on(void)
{
	pid_t child;
	int status;

	submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
	child = fork();
	if (!child) {
		submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
		complete(a, 2);
		_exit(0);
	}
	check(waitpid(child, &status, 0) == child && !status);
}

static void raw_reader_gets_data(void)
{
	struct rxe_like_ring ring;

	a->buf[0] = NEW;
	post_recv(b, 0, 0, LEN);
	check(!rxe_like_query_ring(b->cq, &ring));
	submit(a, IBV_WR_SEND, .len = LEN);
	wait_until(!(__atomic_load_n(&ring.cqe->owner, __ATOMIC_ACQUIRE) & RXE_LIKE_CQE_OWNER_HW));
	check(b->buf[0] == NEW);
}

static void region_deregistered(void)
{
	struct ibv_mr *mr = reg(a, a->buf);

	write_from(mr);
	complete_if(!wrong);
	check(!ibv_dereg_mr(mr));
	/* Whether it got the region in time is up to the device. */
	if (wrong)
		next_status(a);
}

static void receive_deregistered(void)
{
	struct ibv_mr *mr = reg(b, b->buf);

	a->buf[0] = NEW;
	receive_into(mr);
	receive_into(mr);
	check(!wrong || !ibv_dereg_mr(mr));
	submit(a, IBV_WR_SEND, .len = LEN);
	check(next_status(a) == (wrong ? IBV_WC_REM_OP_ERR : IBV_WC_SUCCESS));
	check(next_status(b) == (wrong ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS));
	check(b->buf[0] == (wrong ? 0 : NEW));
	/* The second receive is never used. */
	check(wrong || !ibv_dereg_mr(mr));
}

/* The right one only adds a right. */
static void region_reregistered(void)
{
	struct ibv_mr *mr = reg(a, a->buf);

	write_from(mr);
	check(!ibv_rereg_mr(mr,
			    wrong ? IBV_REREG_MR_CHANGE_TRANSLATION : IBV_REREG_MR_CHANGE_ACCESS,
			    NULL, a->buf + PAGE, PAGE, wrong ? 0 : FULL_ACCESS));
	if (wrong)
		next_status(a);
	else
		complete(a, 1);
}

static void reregistered_after_remap(void)
{
	void *page = map_page(NULL);
	struct ibv_mr *mr = reg(a, page);

	map_page(page);
	check(wrong || !ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, page, PAGE, 0));
	write_from(mr);
	complete(a, 1);
}

static void device_memory_written(void)
{
	struct ibv_dm *dm = ibv_alloc_dm(a->ctx, &(struct ibv_alloc_dm_attr){ .length = 3 * PAGE });
	struct ibv_mr *mr;

	check(dm);
	mr = ibv_reg_dm_mr(a->pd, dm, 0, 3 * PAGE, IBV_ACCESS_ZERO_BASED);
	check(mr);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = 2 * PAGE, .lkey = mr->lkey);
	complete_if(!wrong);
	check(!ibv_memcpy_to_dm(dm, 2 * PAGE, "changed", 8));
	complete_if(wrong);
}

static void dmabuf_written(void)
{
	int memory = memfd_create("buffer", MFD_ALLOW_SEALING);
	struct udmabuf_create create = { .memfd = memory, .size = 2 * PAGE };
	struct ibv_mr *mr;

	check(!ftruncate(memory, create.size) && !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK));
	mr = ibv_reg_dmabuf_mr(a->pd, 0, create.size, 0,
			       ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &create), 0);
	check(mr);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = PAGE, .lkey = mr->lkey);
	complete_if(!wrong);
	check(pwrite(memory, "changed", 8, PAGE) == 8);
	complete_if(wrong);
}

static void imported_source_written(void)
{
	struct ibv_mr *mr = ibv_import_mr(a->pd, a->mr->handle);

	check(mr);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .lkey = mr->lkey);
	complete_if(!wrong);
	a->buf[0] = NEW;
	complete_if(wrong);
	ibv_unimport_mr(mr);
}

static void on_demand_source_written(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN,
	       .lkey = ep_reg(a, 0, PAGE, IBV_ACCESS_ON_DEMAND)->lkey);
	complete_if(!wrong);
	a->buf[0] = NEW;
	complete_if(wrong);
}

static void null_region_takes_all(void)
{
	struct ibv_mr *mr = ibv_alloc_null_mr(a->pd);

	check(mr);
	submit(a, IBV_WR_RDMA_READ, .len = LEN, .lkey = mr->lkey);
	submit(a, IBV_WR_RDMA_READ, .len = LEN, .lkey = mr->lkey);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .lkey = mr->lkey, .remote_offset = PAGE);
	a->buf[0] = NEW;
	complete(a, 3);
}

static void ah_destroyed(void)
{
	post_recv(b, 0, 0, GRH_SIZE + LEN);
	submit(a, IBV_WR_SEND, .len = LEN);
	complete_if(!wrong);
	check(!ibv_destroy_ah(a->ah));
	a->ah = NULL;
	if (wrong)
		next_status(a);
}

static struct ibv_mr *remap(struct endpoint *ep)
{
	void *page = map_page(NULL);
	struct ibv_mr *cached = reg(ep, page);

	map_page(page);
	return wrong ? cached : reg(ep, page);
}

static void stale_source(void)
{
	write_from(remap(a));
	complete(a, 1);
}

/* The first request shows the region to be in order, and the second needs no call to be held. */
static void source_discarded(void)
{
	struct ibv_mr *mr = reg(a, map_page(NULL));

	write_from(mr);
	complete(a, 1);
	check(!madvise(mr->addr, PAGE, wrong ? MADV_DONTNEED : MADV_NORMAL));
	*(uint8_t *)mr->addr = NEW;
	write_from(mr);
	complete(a, 1);
}

static void stale_receive(void)
{
	struct ibv_mr *mr = remap(b);

	a->buf[0] = NEW;
	receive_into(mr);
	submit(a, IBV_WR_SEND, .len = LEN);
	complete(a, 1);
	complete(b, 1);
	check(*(uint8_t *)mr->addr == (wrong ? 0 : NEW));
}

static void forward(enum ibv_wr_opcode fetch)
{
	a->buf[0] = OLD;
	b->buf[0] = NEW;
	submit(a, fetch, .len = 8);
	submit(a, IBV_WR_RDMA_WRITE, .len = 8, .remote_offset = PAGE,
	       .flags = wrong ? 0 : IBV_SEND_FENCE);
	complete(a, 2);
	check(b->buf[PAGE] == (wrong ? OLD : NEW));
}

static void read_forwarded(void)
{
	forward(IBV_WR_RDMA_READ);
}

static void atomic_forwarded(void)
{
	forward(IBV_WR_ATOMIC_FETCH_AND_ADD);
}

static void masked_atomic_forwarded(void)
{
	forward(OP_MASKED_FETCH_ADD);
}

static void fenced_on_another_qp(void)
{
	struct endpoint a2, b2;

	ep_open_sibling(&a2, a);
	ep_open_sibling(&b2, b);
	ep_connect(&a2, &b2);
	submit(a, IBV_WR_RDMA_READ, .len = LEN);
	complete_if(!wrong);
	submit(&a2, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = PAGE, .flags = IBV_SEND_FENCE);
	complete(a, 1 + wrong);
	ep_close(&a2);
	ep_close(&b2);
}

static void reads_overlap(void)
{
	submit(a, IBV_WR_RDMA_READ, .len = LEN);
	submit(a, IBV_WR_RDMA_READ, .len = LEN, .offset = LEN - wrong);
	/* Nobody is given these results. */
	submit(a, IBV_WR_RDMA_READ, .len = 8, .offset = PAGE, .unsignalled = true);
	submit(a, IBV_WR_ATOMIC_FETCH_AND_ADD, .offset = PAGE, .remote_offset = PAGE);
	submit(a, IBV_WR_ATOMIC_FETCH_AND_ADD, .offset = PAGE, .remote_offset = PAGE);
	complete(a, 4);
}

static void receives_overlap(void)
{
	post_recv(b, 0, 0, LEN);
	post_recv(b, 0, 0, LEN);
	submit(a, IBV_WR_SEND, .len = LEN);
	complete(a, 1);
	complete(b, !wrong);
	submit(a, IBV_WR_SEND, .len = LEN);
	complete(a, 1);
	complete(b, 1 + wrong);
}

static void datagram_headers_share(void)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_sge sges[] = { ep_sge(b, 0, GRH_SIZE), ep_sge(b, (i + 1) * PAGE, LEN) };

		check(!post_recv_sges(b, 0, sges, 2));
		a->buf[0] = i + 1;
		submit(a, IBV_WR_SEND, .len = LEN);
		complete(a, 1);
	}
	complete(b, 2);
	check(b->buf[PAGE] == 1 && b->buf[2 * PAGE] == 2);
}

/* It asked for four slots. The device has seven. */
static void signals_too_seldom(void)
{
	int period = 4 + wrong, err = 0;

	for (int i = 1; i <= 3 * period && !err; i++) {
		err = try_submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = i % period);
		complete_if(!err && i % period == 0);
	}
	check(err == (wrong ? ENOMEM : 0));
	for (int i = 0; i < 20; i++)
		check(!ibv_poll_cq(a->cq, 1, &(struct ibv_wc){}));
}

static void too_many_sends(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = true);
	for (int i = 0; i < 4 + wrong; i++)
		submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
	complete(a, 4 + wrong);
}

static void too_many_receives(void)
{
	for (int i = 0; i < 4 + wrong; i++)
		post_recv(b, 0, i * LEN, LEN);
}

/* Leaves b's CQ armed, and if wrong with a completion in it. */
static void arm_late(void)
{
	struct ibv_wc wc;

	post_recv(b, 0, 0, LEN);
	check(!ibv_poll_cq(b->cq, 1, &wc));
	submit(a, IBV_WR_SEND, .len = LEN);
	complete(a, 1);
	check(!ibv_req_notify_cq(b->cq, 0));
	complete(b, !wrong);
}

static void sleeps_in_poll(void)
{
	arm_late();
	poll(&(struct pollfd){ b->channel->fd, POLLIN }, 1, SLEEP_MS);
}

static void sleeps_in_epoll(void)
{
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);

	check(!epoll_ctl(epoll, EPOLL_CTL_ADD, b->channel->fd, &event));
	arm_late();
	epoll_wait(epoll, &event, 1, SLEEP_MS);
}

/* Until it is killed. */
static void sleeps_for_ever(void)
{
	struct ibv_cq *cq;
	void *context;

	arm_late();
	ibv_get_cq_event(b->channel, &cq, &context);
}

static void sleeps_elsewhere(void)
{
	wrong = true;
	arm_late();
	poll(&(struct pollfd){ a->channel->fd, POLLIN }, 1, SLEEP_MS / 4);
	complete(b, 1);
}

static void lkey_as_rkey(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .rkey = wrong ? b->mr->lkey : b->mr->rkey);
	check(next_status(a) == (wrong ? IBV_WC_REM_ACCESS_ERR : IBV_WC_SUCCESS));
}

static void rkey_as_lkey(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .lkey = wrong ? a->mr->rkey : a->mr->lkey);
	check(next_status(a) == (wrong ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS));
}

static void *acknowledge_late(void *cq)
{
	usleep(100 * 1000);
	ibv_ack_cq_events(cq, 1);
	return NULL;
}

/* Closing the endpoint then hangs. Among threads, the right one has another acknowledge. */
static void cq_event_kept(void)
{
	pthread_t thread;
	struct ibv_cq *cq;
	void *context;

	check(!ibv_req_notify_cq(a->cq, 0));
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
	check(!ibv_get_cq_event(a->channel, &cq, &context));
	complete(a, 1);
	if (wrong && in_style("threads"))
		alarm(8);
	else if (in_style("threads"))
		check(!pthread_create(&thread, NULL, acknowledge_late, cq));
	else if (!wrong)
		ibv_ack_cq_events(cq, 1);
}

static void async_event_kept(void)
{
	struct ibv_async_event event;

	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = b->opts.size);
	check(next_status(a) == IBV_WC_REM_ACCESS_ERR);
	check(!ibv_get_async_event(b->ctx, &event) && event.element.qp == b->qp);
	if (wrong && in_style("threads"))
		alarm(8);
	else if (!wrong)
		ibv_ack_async_event(&event);
}

static void *add_with_cpu(void *added)
{
	uint64_t *word = (uint64_t *)b->buf + !wrong;

	stay_on(1);
	while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
		__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
		__atomic_fetch_add((uint64_t *)added, 1, __ATOMIC_RELEASE);
	}
	return NULL;
}

/*
 * The right server keeps a word of its own. Prints whether any addition was lost. CPUs that share
 * a core of the host seldom meet within an atomic, so with UNTIL_LOST it goes on until they have.
 */
static void server_uses_cpu_atomics(void)
{
	uint64_t added = 0, rounds = 0, *words = (uint64_t *)b->buf;
	bool awaits_loss = getenv("UNTIL_LOST");
	pthread_t server;

	stay_on(0);
	check(!pthread_create(&server, NULL, add_with_cpu, &added));
	/* A busy host may seldom run both CPUs at once. Only rounds in which it did so count. */
	for (int raced = 0; raced < RACED_ROUNDS || awaits_loss; rounds++) {
		uint64_t before = __atomic_load_n(&added, __ATOMIC_ACQUIRE);

		if (__atomic_load_n(words, __ATOMIC_RELAXED) < before + rounds)
			awaits_loss = false;
		submit(a, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 1);
		complete(a, 1);
		raced += __atomic_load_n(&added, __ATOMIC_RELAXED) != before;
	}
	__atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
	pthread_join(server, NULL);
	puts(words[0] + words[1] == added + rounds ? "none lost" : "some lost");
}

static void read_then_overwritten(void)
{
	submit(a, IBV_WR_RDMA_READ, .len = LEN);
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN, .offset = PAGE,
	       .flags = wrong ? 0 : IBV_SEND_FENCE);
	complete(a, 2);
}

static void closed_at_once(void)
{
	submit(a, IBV_WR_RDMA_WRITE, .len = LEN);
	complete_if(!wrong);
}

static size_t mapped_pages(void)
{
	return read_number("/proc/self/statm");
}

/* Even a mistake that is made every time takes no more memory. */
static void memory_is_steady(void)
{
	size_t used = 0;

	for (int i = 0; i < 20000; i++) {
		used = i == 2000 ? mapped_pages() : used;
		post_recv(b, 0, 0, LEN);
		submit(a, IBV_WR_RDMA_READ, .len = LEN, .unsignalled = true);
		submit(a, IBV_WR_SEND, .len = LEN, .flags = wrong ? 0 : IBV_SEND_FENCE);
		complete(a, 1);
		complete(b, 1);
	}
	check(mapped_pages() <= used + 32);
}

/* It is what C++ calls "int store::Pair<int>::send<char>(int)". */
static int mangled(int unused) __asm__("_ZN5store4PairIiE4sendIcEEii");

static __attribute__((noinline)) int mangled(int unused)
{
	source_written();
	return unused;
}

static void in_a_namespace(void)
{
	check(mangled(wrong) == wrong);
}

static void crashes(void)
{
	source_written();
	raise(SIGKILL);
}

static void for_the_trace(void)
{
	*(uint64_t *)b->buf = 0x1ff;
	submit(a, OP_MASKED_FETCH_ADD, .id = 7, .compare_add = 1, .compare_add_mask = 0x80);
	complete(a, 1);
	source_written();
}

#define SCENE(name, ...) { #name, name, __VA_ARGS__ }

static const struct scene {
	const char *name;
	void (*play)(void);
	const char *finding;	/* "-" if there is only the right one; NULL to play only by name */
	struct ep_opts opts;
} scenes[] = {
	SCENE(source_written, "buffer_changed"),
	SCENE(unsignalled_source_written, "buffer_changed"),
	SCENE(one_completion_short, "buffer_changed"),
	SCENE(reused_before_reply, "buffer_changed", { IBV_QPT_RC }),
	SCENE(reused_without_inline, "buffer_changed"),
	SCENE(source_freed, "buffer_changed"),
	SCENE(source_unmapped, "buffer_changed"),
	SCENE(source_unmapped_unseen, "buffer_changed"),
	SCENE(device_memory_written, "buffer_changed"),
	SCENE(imported_source_written, "buffer_changed"),
	SCENE(on_demand_source_written, "buffer_changed"),
	SCENE(result_sent_inline, "result_used_early"),
	SCENE(region_deregistered, "region_gone"),
	SCENE(receive_deregistered, "region_gone"),
	SCENE(region_reregistered, "region_gone"),
	SCENE(ah_destroyed, "region_gone", { IBV_QPT_UD }),
	SCENE(stale_source, "stale_region"),
	SCENE(source_discarded, "stale_region"),
	SCENE(stale_receive, "stale_region"),
	SCENE(reregistered_after_remap, "stale_region"),
	SCENE(read_forwarded, "missing_fence"),
	SCENE(atomic_forwarded, "missing_fence"),
	SCENE(masked_atomic_forwarded, "missing_fence", { IBV_QPT_RC }),
	SCENE(fenced_on_another_qp, "missing_fence", { IBV_QPT_RC }),
	SCENE(reads_overlap, "overlap"),
	SCENE(receives_overlap, "overlap"),
	SCENE(signals_too_seldom, "never_drained", { .cap.max_send_wr = 4 }),
	SCENE(too_many_sends, "cq_too_small", { .cqe = 4 }),
	SCENE(too_many_receives, "cq_too_small", { .cqe = 4 }),
	SCENE(sleeps_in_poll, "lost_wakeup", { .channel = true }),
	SCENE(sleeps_in_epoll, "lost_wakeup", { .channel = true }),
	SCENE(lkey_as_rkey, "wrong_key"),
	SCENE(rkey_as_lkey, "wrong_key"),
	SCENE(cq_event_kept, "unacked_event", { .channel = true }),
	SCENE(async_event_kept, "unacked_event", { IBV_QPT_RC }),
	SCENE(read_then_overwritten, "read_overtaken"),
	SCENE(closed_at_once, "abandoned"),
	SCENE(results_come_late, "-"),
	SCENE(spinning_advances, "-"),
	SCENE(child_goes_on, "-"),
	SCENE(raw_reader_gets_data, "-"),
	SCENE(datagram_headers_share, "-", { IBV_QPT_UD }),
	SCENE(sleeps_elsewhere, "-", { .channel = true }),
	SCENE(null_region_takes_all, "-"),
	SCENE(dmabuf_written),
	SCENE(read_used_early),
	SCENE(one_buffer_for_both),
	SCENE(in_a_namespace),
	SCENE(sleeps_for_ever, NULL, { .channel = true }),
	SCENE(server_uses_cpu_atomics),
	SCENE(memory_is_steady),
	SCENE(crashes),
	SCENE(for_the_trace),
};

static void *play(void *scene)
{
	((const struct scene *)scene)->play();
	__atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
	return NULL;
}

static void play_beside_poller(const struct scene *scene)
{
	struct ibv_cq *cq = ibv_create_cq(a->ctx, 1, NULL, NULL, 0);
	struct ibv_wc wc;
	pthread_t thread;

	check(cq && !pthread_create(&thread, NULL, play, (void *)scene));
	while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
		check(!ibv_poll_cq(cq, 1, &wc) && !usleep(20));
	check(!pthread_join(thread, NULL) && !ibv_destroy_cq(cq));
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

/* Gives a an XRC sender in place of its QP, and b a target and its SRQ. */
static void connect_xrc(void)
{
	struct ibv_xrcd *xrcd = ibv_open_xrcd(b->ctx, &(struct ibv_xrcd_init_attr){
		IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, -1, O_CREAT });

	check(xrcd && !ibv_destroy_qp(a->qp) && !ibv_destroy_qp(b->qp));
	b->srq = ibv_create_srq_ex(b->ctx, &(struct ibv_srq_init_attr_ex){
		.attr = { 63, 1 }, .srq_type = IBV_SRQT_XRC, .pd = b->pd, .xrcd = xrcd,
		.cq = b->cq,
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ });
	b->qp = ibv_create_qp_ex(b->ctx, &(struct ibv_qp_init_attr_ex){
		.qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = xrcd });
	a->qp = ibv_create_qp(a->pd, &(struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_XRC_SEND, .send_cq = a->cq, .cap = a->opts.cap });
	check(a->qp && b->qp && b->srq && !ibv_get_srq_num(b->srq, &srq_number));
	ep_aim(a, b);
	ep_aim(b, a);
	ep_move(b, IBV_QPS_INIT);
	ep_move(b, IBV_QPS_RTR);
	ep_move(a, IBV_QPS_INIT);
	a->attr.qp_state = IBV_QPS_RTR;
	check(!ibv_modify_qp(a->qp, &a->attr, ep_attr_mask(a, IBV_QPS_RTR) &
			     ~(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)));
	ep_move(a, IBV_QPS_RTS);
}

static void stage(const struct scene *scene)
{
	struct ep_opts opts = scene->opts;
	pthread_t bystander;

	opts.srq = in_style("srq");
	opts.one_device = in_style("wr");
	opts.cq_ex = in_style("wr");
	if (in_style("wr"))
		opts.send_ops = opts.type == IBV_QPT_UD ? IBV_QP_EX_WITH_SEND : SEND_OPS;
	ep_open_pair(a, b, &opts);
	if (in_style("xrc") && !opts.type)
		connect_xrc();
	else
		ep_connect(a, b);
	if (in_style("threads")) {
		check(!pthread_create(&bystander, NULL, idle, NULL));
		play_beside_poller(scene);
	} else {
		scene->play();
	}
	memcpy(left_to_closing, ends, sizeof(ends));
	ep_close(a);
	ep_close(b);
}

/* The checker ends a process that hangs alone, and an alarm one that hangs among threads. */
static bool ends_well(const struct scene *scene)
{
	bool hangs = wrong && scene->finding && !strcmp(scene->finding, "unacked_event");
	pid_t child = fork();
	int status;

	if (!child) {
		program_invocation_short_name = (char *)scene->name;
		stage(scene);
		exit(0);
	}
	check(waitpid(child, &status, 0) == child);
	if (status == (!hangs ? 0 : in_style("threads") ? SIGALRM : W_EXITCODE(CHECK_STATUS, 0)))
		return true;
	fprintf(stderr, "# %s ended with wait status %#x\n", scene->name, status);
	return false;
}

static bool is_chosen(const struct scene *scene, char **names)
{
	if (strstr(scene->name, "reregistered") && !kernel_has_new_regions()) {
		fprintf(stderr, "# %s is skipped: needs Linux 5.12\n", scene->name);
		return false;
	}
	if (!*names)
		return scene->finding;
	while (*names && strcmp(*names, scene->name))
		names++;
	return *names;
}

int main(int argc, char **argv)
{
	bool passed = true;

	check(argc >= 3);
	wrong = !strcmp(argv[1], "wrong");
	style = argv[2];
	for (const struct scene *scene = scenes; scene < (&scenes)[1]; scene++) {
		bool has_mistake = !scene->finding || strcmp(scene->finding, "-");

		if (!is_chosen(scene, argv + (argc > 3 ? 4 : 3)) ||
		    (!has_mistake && strcmp(argv[1], "right")))
			continue;
		if (!strcmp(argv[1], "list"))
			printf("%s %s\n", scene->name, scene->finding);
		else
			for (int runs = argc > 3 ? atoi(argv[3]) : 1; runs > 0; runs--)
				passed &= ends_well(scene);
	}
	return !passed;
}
