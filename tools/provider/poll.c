// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Taking entries from a CQ: polling in both styles, and cleaning. */
#include "cq.h"
#include "entry.h"
#include "report.h"
#include "spin.h"
#include "srq.h"

static uint32_t key_of(const struct ring *ring, uint32_t index)
{
	const struct rxe_like_cqe *cqe = ring_entry(ring, index);
	bool is_send = entry_is_send(cqe);
	uint32_t srq_num = is_send ? 0 : ring_aux(ring, index)->srq_num;

	return srq_num ? xrc_source_key(srq_num) : source_key(be32toh(cqe->my_qpn), is_send);
}

/* Frees the slot of the request that @cqe completes. False if that leaves @wr_id unknown. */
static bool retire(struct source *source, const struct rxe_like_cqe *cqe, uint64_t *wr_id)
{
	if (source->srq)
		return srq_retire(source->srq, be32toh(cqe->wqe), wr_id);
	*wr_id = wq_retire(source->wq, be32toh(cqe->wqe));
	return true;
}

/* The work queue that an entry in the ring belongs to, or NULL. Under the CQ's lock. */
struct source *cq_source_at(struct cq *cq, uint32_t index)
{
	return cq_find_source(cq, key_of(&cq->ring, index));
}

/* Under the CQ's lock. Returns the number of completions, or a negative errno value. */
int cq_take_entries(struct cq *cq, int max, struct ibv_wc *wc)
{
	struct ring *ring = &cq->ring;
	struct rxe_like_cqe *cqe;
	struct source *source;
	uint32_t first, index;
	int polled = 0;

	if (unlikely(ring_is_lost(ring)))
		return -EIO;
	first = ring_index(ring);
	for (index = first; polled < max && (cqe = ring_peek(ring, index)); index++) {
		entry_decode(cqe, wc);
		if (unlikely(wc->status == IBV_WC_GENERAL_ERR))
			wc->status = ring_aux(ring, index)->status ?: wc->status;
		if (unlikely(ring->times) && wc == &cq->current)
			cq->current_time = *ring_time(ring, index);
		source = cq_source_at(cq, index);
		/* With raw readers about, a slot may be reused before its entry is polled. */
		if (unlikely(!source || !retire(source, cqe, &wc->wr_id) ||
			     has_raw_readers(cq->ibcq.context)))
			wc->wr_id = ring_aux(ring, index)->wr_id;
		ring_return(cqe);
		polled++;
		wc++;
	}
	if (index != first)
		ring_set_index(ring, index);
	return polled;
}

__attribute__((flatten)) int cq_poll(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	int polled, err = injected_error(ibcq->context, RXE_LIKE_VERB_POLL_CQ, ibcq->handle);
	struct cq *cq = to_cq(ibcq);

	if (unlikely(err))
		return -err;
	lock(&cq->lock);
	polled = cq_take_entries(cq, max, wc);
	unlock(&cq->lock);
	spin_after_poll(polled);
	return polled;
}

/*
 * Drops the entries of a work queue that will produce no more. The others slide
 * towards the producer, so the slots that the device may be filling meanwhile
 * are never touched.
 */
void cq_clean(struct cq *cq, struct source *source)
{
	uint32_t waiting, first, dropped = 0;
	struct ring *ring = &cq->ring;
	uint64_t unused;

	lock(&cq->lock);
	waiting = ring_waiting(ring);
	first = waiting ? ring_index(ring) : 0;
	while (waiting--) {
		uint32_t index = first + waiting;

		if (key_of(ring, index) == source->key) {
			retire(source, ring_entry(ring, index), &unused);
			dropped++;
		} else if (dropped) {
			ring_move(ring, index + dropped, index);
		}
	}
	for (uint32_t i = 0; i < dropped; i++)
		ring_return(ring_entry(ring, first + i));
	if (dropped)
		ring_set_index(ring, first + dropped);
	unlock(&cq->lock);
}

static struct cq *ex_to_cq(struct ibv_cq_ex *ex)
{
	return container_of(ex, struct cq, ex);
}

/*
 * Each step consumes its entry and leaves the ring unlocked. So the program may
 * arm, resize, or destroy a QP in the middle of a batch, from any thread.
 */
static int next_poll(struct ibv_cq_ex *ex)
{
	struct cq *cq = ex_to_cq(ex);
	int polled = ibv_poll_cq(&cq->ibcq, 1, &cq->current);

	if (polled < 1)
		return polled ? -polled : ENOENT;
	ex->status = cq->current.status;
	ex->wr_id = cq->current.wr_id;
	return 0;
}

static void end_poll(struct ibv_cq_ex *ex)
{
	unlock(&ex_to_cq(ex)->batch_lock);
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	int err;

	if (unlikely(attr && attr->comp_mask))
		return EINVAL;
	lock(&ex_to_cq(ex)->batch_lock);
	err = next_poll(ex);
	if (err)
		end_poll(ex);
	return err;
}

#define READERS(X)										\
	X(enum ibv_wc_opcode, opcode) X(uint32_t, vendor_err) X(uint32_t, byte_len)		\
	X(__be32, imm_data) X(uint32_t, qp_num) X(uint32_t, src_qp) X(unsigned int, wc_flags)	\
	X(uint32_t, slid) X(uint8_t, sl) X(uint8_t, dlid_path_bits)

#define DEFINE_READER(type, field) \
	static type read_##field(struct ibv_cq_ex *ex) { return ex_to_cq(ex)->current.field; }
#define SET_READER(type, field) ex->read_##field = read_##field;

READERS(DEFINE_READER)

static uint64_t read_device_time(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current_time.device;
}

static uint64_t read_wall_time(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current_time.wall;
}

void cq_set_pollers(struct ibv_cq_ex *ex)
{
	ex->read_completion_ts = read_device_time;
	ex->read_completion_wallclock_ns = read_wall_time;
	ex->start_poll = start_poll;
	ex->next_poll = next_poll;
	ex->end_poll = end_poll;
	READERS(SET_READER)
}
