/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the checker knows of a process.
 *
 * A send request is written into its slot as usual, but is *held*: the device is
 * not told of it until the program polls or waits, or a deadline passes. A held
 * request has certainly not started, whatever the program has heard from its
 * peer. Findings about send requests rest on that alone, so none is a guess.
 *
 * A receive cannot be held, since a message may come at any time. It is given a
 * *cell* of the checker's own memory instead. The message has *landed* when its
 * entry is in the CQ, and is *placed* in the program's buffer when that is polled.
 *
 * One lock covers all of this. It is taken after a send queue's lock, and before
 * those of CQs and receive queues. site_here() may take the dynamic linker's
 * lock, so it is called first.
 */
#ifndef CHECK_STATE_H
#define CHECK_STATE_H

#include <inttypes.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "checker.h"
#include "interpose.h"
#include "log_format.h"
#include "rxe_like_check.h"
#include "srq.h"

#pragma GCC visibility push(hidden)

#define NSEC_PER_MSEC	1000000ULL
#define PATIENCE_MS	32
#define NOT_ASLEEP	(-1)
#define NO_KEY		0
#define INHERITED	(-1)	/* by fork(): the CQ is the parent's until the child polls it */

/* A call stack. A site that posts is checked with less care as it proves itself. */
struct site {
	uint32_t id;
	uint32_t patience_ms;		/* the deadline, which adapts */
	uint64_t posts;
	int64_t credit;			/* how many more bytes may be inspected */
	size_t depth;
	uintptr_t frames[CHECK_MAX_FRAMES];
};

/* What regions, queues and CQs have in common. */
struct object {
	TAILQ_ENTRY(object) link;
	struct ibv_context *ibctx;
	struct site *created;
	pid_t pid;
};

TAILQ_HEAD(objects, object);

struct region {
	struct object object;
	unsigned int users;		/* the program, and the pieces of requests */
	uint32_t lkey, key;		/* as the program and as the device know it */
	uint32_t handle, pd_handle;
	unsigned int access;
	uint64_t iova, length;
	uint8_t *host;			/* where iova is mapped */
	bool is_mapped;			/* host is valid: it is not the device's memory, say */
	bool is_null;
	bool is_forgotten;		/* its handle may mean another region by now */
	bool is_loose;			/* atomics on it use the freedom of IBV_ATOMIC_HCA */
	uint32_t races;			/* that have been reported */
	struct site *unmapped, *changed, *gone;
};

/* An SGE that lies within a known region. */
struct piece {
	struct region *region;
	uint64_t addr;
	uint8_t *host;			/* where that is, if the region is mapped */
	uint32_t length;
	uint32_t from, to;		/* the part of it that the request uses */
	uint32_t description;		/* Valgrind's handle */
};

enum direction {
	NO_DATA,
	FROM_MEMORY,
	TO_MEMORY,
};

struct request {
	TAILQ_ENTRY(request) in_queue;
	TAILQ_ENTRY(request) link;	/* in *list */
	struct requests *list;		/* checker.fetching, checker.landed or NULL */
	struct queue *queue;
	struct site *site;
	uint32_t index;			/* of its slot, or its WQE in an SRQ */
	enum direction direction;
	pid_t poster;
	uint64_t since;			/* when the clock first saw it */
	bool is_held, has_landed, is_poisoned, is_expected;
	bool is_partial;		/* some SGEs have no piece */
	bool is_inspected;		/* sum is that of its source when it was posted */
	bool shares_target;
	uint32_t sum;
	uint32_t ah;
	uint8_t *cell;
	struct site *rival;		/* posted a request that lands on the same bytes */
	struct check_work work;
	unsigned int count;
	struct piece pieces[];
};

TAILQ_HEAD(requests, request);

#define for_each_piece(piece, request) \
	for (struct piece *piece = (request)->pieces; \
	     piece < (request)->pieces + (request)->count; piece++)

/* Registered memory of the checker's own, in cells of one size. */
struct pool {
	struct ibv_mr *mr;
	size_t cell_size;
	uint64_t free;			/* a bit for each cell */
	bool tried;
};

/* A send queue, a receive queue or an SRQ. */
struct queue {
	struct object object;
	struct wq *wq;
	struct qp *qp;			/* or else */
	struct srq *srq;
	struct ibv_pd *pd;
	uint32_t number;
	struct cq_state *cq;		/* NULL for an SRQ, unless all of its QPs use one */
	bool has_had_cq;
	bool is_closing;		/* wq may have been freed */
	bool may_lose_entries;		/* to a CQ that ignores overruns */
	struct requests requests;	/* that are not known to have finished, oldest first */
	struct request **by_index;
	uint32_t mask;
	struct request *held;		/* the oldest that is held; all later ones are too */

	TAILQ_ENTRY(queue) holding;
	uint64_t last_fence;		/* the serial of the last fenced request */
	struct pool pool;
};

TAILQ_HEAD(queues, queue);

struct cq_state {
	struct object object;
	struct cq *cq;
	uint32_t seen;			/* the entries before this one have been noticed */
	uint32_t expected;		/* completions that may come, but for those of SRQs */
	bool may_overrun;
	pid_t poller;			/* the last; or INHERITED */
	/* If it was armed while entries waited: */
	struct site *armed;
	uint32_t backlog_end;
	struct site *slept;
	pid_t sleeper;
	bool polls_itself;
	uint64_t asleep_since;
};

extern struct checker {
	struct provider_ops real;
	struct check_head *head;
	struct objects regions, queues, cqs;
	struct queues holding;		/* those that hold requests */
	struct requests fetching;	/* unfinished reads and atomics, oldest first */
	struct requests landed;		/* receives that wait to be polled */
	unsigned int cells;		/* in use */
	unsigned int unwinding;		/* threads that are; atomic */
} checker;

/* Each type starts with its struct object. @pos may be removed meanwhile. */
#define for_each_object(type, pos, list)						\
	for (type *pos = (type *)TAILQ_FIRST(list), *next_;				\
	     pos && (next_ = (type *)TAILQ_NEXT(&pos->object, link), true); pos = next_)

/* A site's first requests are started one by one, and compared with many others. */
static inline bool is_young(const struct site *site)
{
	return site->posts <= 1024 && site->patience_ms;
}

/* How many other requests one from @site is compared with. */
static inline unsigned int reach_of(const struct site *site)
{
	return is_young(site) ? 4096 : 16;
}

/* attach.c */
void enter(void);
void leave(void);
bool is_inside(void);
void set_inside(bool is);

/*
 * For a @call that takes a CQ's lock without the checker's. The checker's comes first, so
 * neither free() nor a signal handler may ask for that meanwhile.
 */
#define unwatched(call) ({			\
	typeof(call) result_;			\
						\
	set_inside(true);			\
	result_ = (call);			\
	set_inside(false);			\
	result_;				\
})

bool is_our_lock(uintptr_t address);
pid_t this_thread(void);
void *allocate(size_t size);
bool one_in(unsigned int n);
void object_add(struct objects *list, struct object *object, struct ibv_context *ibctx,
		struct site *site);

/* log.c */
struct call {
	const char *role;
	const struct site *site;	/* may be NULL */
};

#define CALLS(...) ((const struct call[CHECK_MAX_CALLS]) { __VA_ARGS__ })

bool log_open(const char *path);
void log_process(void);
void log_record(enum check_record_type type, const void *data, size_t size);
void log_work(enum check_record_type type, struct request *request);
__attribute__((format(printf, 4, 5)))
void report(enum check_kind kind, struct request *request, const struct call *calls,
	    const char *format, ...);

/* site.c */
struct site *site_here(void);
bool site_affords(struct site *site, uint64_t length);
void sites_lock(void);
void sites_unlock(void);

/* clock.c */
uint64_t now_ns(void);
void clock_start(void);
void clock_forget(void);
bool has_lasted(uint64_t *since, uint64_t now, uint32_t ms);

/* region.c */
void regions_wrap(struct provider_ops *ops);
uint32_t device_key(uint32_t lkey);
uint32_t add_piece(struct request *request, uint64_t addr, uint32_t length, uint32_t lkey);
bool piece_is_allowed(const struct request *request, const struct piece *piece);
void region_put(struct region *region);
void region_forget(struct region *region);

/* inspect.c */
bool inspect_fresh(struct request *request);
void inspect_posted(struct request *request);
void inspect_again(struct request *request);
void inspect_result(struct request *request);
void loosen_atomics(struct region *region);
void inspect_races(struct region *region);
void on_give_back(const void *start, size_t size, enum giving_back how);

/* request.c */
struct request *request_create(struct queue *queue, struct site *site, size_t max_pieces);
void request_track(struct request *request, uint32_t index);
void request_list(struct request *request, struct requests *list);
void request_destroy(struct request *request);
void request_finish(struct request *request);
bool requests_overlap(const struct request *a, const struct request *b);
bool request_touches(const struct request *request, const void *start, size_t size);

/* pool.c */
bool cell_take(struct request *request);
void cell_copy(struct request *request);
void cell_return(struct request *request);
void pool_destroy(struct pool *pool, bool deregister);

/* post_send.c */
int checked_submit(struct qp *qp);
void sends_wrap(struct provider_ops *ops);
void builders_wrap(struct ibv_qp_ex *ex);

/* hold.c */
void hold(struct request *request);
void unhold(struct request *request);
void release_queue(struct queue *queue);
void release_all(void);
void release_on(const struct cq_state *polled, bool is_idle);
void release_due(uint64_t now);
void release_abandoned(struct queue *queue, const struct site *site);

#define for_each_held(request, queue) \
	for (struct request *request = (queue)->held; request; \
	     request = TAILQ_NEXT(request, in_queue))

/* hazard.c */
bool find_hazards(struct request *request);
void find_overlap(struct request *request);
void find_inline_hazard(const void *start, size_t size);

/* post_recv.c */
void receives_wrap(struct provider_ops *ops);
void receive_landed(struct request *request, const struct ibv_wc *wc, bool has_grh);
void receive_place(struct request *request);
void receives_settle(void);
void receives_place_due(uint64_t now);
void receives_follow_regions(struct queue *queue);
void receives_restore(struct queue *queue);

/* complete.c */
void completions_wrap(struct provider_ops *ops);
void cq_notice(struct cq_state *state);
void check_cq_size(struct queue *queue, struct request *request);

/* queues.c */
void queues_wrap(struct provider_ops *ops);
void queue_forget(struct queue *queue, bool is_destroyed);
void cq_forget(struct cq_state *state);

/* sleep.c */
void sleeps_wrap(struct provider_ops *ops);
bool is_alone(void);
long sleeping_in(pid_t thread);
void note_channel(const struct ibv_comp_channel *channel);
bool on_wait(const struct pollfd *fds, size_t count, enum waiting how);
void on_wake(void);
struct destruction *destruction_begin(const char *what, const struct object *object,
				      struct site *site);
void destruction_end(struct destruction *destruction);
void find_hangs(uint64_t now);

/* poison.c */
void poison_init(void);
void poison(struct request *request);
void unpoison(struct request *request);
void sanitizer_mute(bool mute);

#pragma GCC visibility pop

#endif
