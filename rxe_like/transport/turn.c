// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A program that is answered by RDMA writes waits by spinning on memory, and no verb sees that.
 * If it shares a CPU with its peer, each answer then costs a time slice.
 *
 * But such a program usually rings as many doorbells in each of its turns as in the one before.
 * After the last of them it hands the CPU over. If no other task wants the CPU, that is only the
 * hint for spin loops, on which an emulator turns to its next CPU. Otherwise the doorbell sleeps
 * until the answer has come. A yield would not do, since the scheduler may pick the same task
 * again, or another spinner that has nothing to do.
 *
 * A request that "rxe-like check" holds until its deadline starts while the program is already
 * spinning. The QP's timer then gives the hint on the program's behalf, a few times. It does so
 * after the next doorbell too, since a timer that is left over can take the emulator back to a CPU
 * that has just handed over.
 */
#include <linux/sched/stat.h>
#include <linux/wait_bit.h>

#include "transport/turn.h"

#define MAX_WAIT_MS	10
/* A QP whose waits end without an answer waits in only one of this many turns, as a power of 2. */
#define MAX_BACKOFF	12
#define BACKOFF_STEP	3
#define MAX_TICKS	32
/* If a wait ends with fewer writes than expected, the first ends the wait for so many turns. */
#define DOUBTFUL_TURNS	255

/* A write that completes no receive has arrived. */
void rl_turn_written(struct rl_qp *qp)
{
	struct rl_turn *turn = &qp->turn;

	lockdep_assert_held(&qp->lock);

	if (++turn->writes < turn->answer_writes)
		return;
	WRITE_ONCE(turn->ticks, 0);
	if (likely(!turn->awaited))
		return;
	WRITE_ONCE(turn->awaited, false);
	turn->backoff -= !!turn->backoff;
	/* Pairs with the waiter's barrier: it sees the flag, or we see it wait. */
	smp_mb();
	wake_up_var(qp);
}

static void begin_turn(struct rl_turn *turn)
{
	turn->doubt -= !!turn->doubt;
	/* Waiting for too many writes costs more than waking early, so a count must recur. */
	turn->answer_writes = turn->writes == turn->last_writes && !turn->doubt ? turn->writes : 1;
	turn->last_writes = turn->writes;
	turn->last_doorbells = turn->doorbells;
	turn->writes = 0;
	turn->doorbells = 0;
}

static void count_doorbell(struct rl_turn *turn, bool is_overdue)
{
	if (turn->writes)
		begin_turn(turn);
	turn->doorbells++;
	/* Deadlines and polls divide a turn's requests unevenly, so any of them may be the last. */
	if (unlikely(is_overdue || turn->was_overdue) && turn->doorbells <= turn->last_doorbells)
		WRITE_ONCE(turn->ticks, MAX_TICKS);
	turn->was_overdue = is_overdue;
}

/* The program has rung the doorbell. Returns what it is to do once its requests have left. */
enum rl_hand_over rl_turn_rung(struct rl_qp *qp)
{
	struct rl_turn *turn = &qp->turn;

	lockdep_assert_held(&qp->lock);

	count_doorbell(turn, false);
	if (likely(turn->doorbells != turn->last_doorbells))
		return RL_KEEP_CPU;
	if (single_task_running() || turn->crowded++ & (BIT(turn->backoff) - 1))
		return RL_RELAX_CPU;
	WRITE_ONCE(turn->awaited, true);
	return RL_AWAIT_WRITE;
}

/* A request that "rxe-like check" held has reached its deadline, which stands for its doorbell. */
void rl_turn_overdue(struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	count_doorbell(&qp->turn, true);
}

/* The QP's timer has fired. While ticks are left, it gives the hint and fires again. */
void rl_turn_ticked(struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->turn.ticks))
		WRITE_ONCE(qp->turn.ticks, qp->turn.ticks - 1);
}

static bool is_answered(struct rl_dev *dev, u32 qpn)
{
	struct rl_qp *qp;
	bool answered;

	rcu_read_lock();
	qp = xa_load(&dev->qps, qpn);
	answered = !qp || !READ_ONCE(qp->turn.awaited);
	rcu_read_unlock();
	return answered;
}

static void back_off(struct rl_dev *dev, u32 qpn)
{
	struct rl_qp *qp;

	rcu_read_lock();
	qp = xa_load(&dev->qps, qpn);
	if (qp) {
		spin_lock_bh(&qp->lock);
		WRITE_ONCE(qp->turn.awaited, false);
		if (qp->turn.writes)
			qp->turn.doubt = DOUBTFUL_TURNS;
		else
			qp->turn.backoff = min(qp->turn.backoff + BACKOFF_STEP, MAX_BACKOFF);
		spin_unlock_bh(&qp->lock);
	}
	rcu_read_unlock();
}

/* Sleeps for RL_AWAIT_WRITE. The QP may be destroyed meanwhile, so @qp is only an address. */
void rl_turn_await(struct rl_dev *dev, u32 qpn, void *qp)
{
	if (!wait_var_event_timeout(qp, is_answered(dev, qpn), msecs_to_jiffies(MAX_WAIT_MS)))
		back_off(dev, qpn);
}
