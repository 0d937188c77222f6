#include "loader/base/threads.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loader/base/clock.h"

/* A few times what sleeping and waking cost. */
#define SPIN_NS 200000

/* Unlike a condition variable, a futex has no state that a fork could leave half changed. */
static void sleep_while(atomic_uint *word, unsigned value)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL);
}

static void wake(atomic_uint *word, unsigned sleepers)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, sleepers);
}

/* A claim keeps the work in hand from ending, so its description is read only after one. */
static void work_on_items(struct qp_threads *pool, bool is_caller)
{
	for (unsigned left = pool->unclaimed; left > 0;) {
		if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
			continue;
		pool->work(pool->context, pool->items - left);
		if (--pool->unfinished == 0 && !is_caller)
			wake(&pool->unfinished, 1);
		left = pool->unclaimed;
	}
}

static void *serve(void *argument)
{
	struct qp_threads *pool = argument;

	for (unsigned round = pool->round; !pool->closing; round = pool->round) {
		work_on_items(pool, false);

		const uint64_t deadline_ns = qp_now_ns() + SPIN_NS;

		while (pool->round == round && pool->stay_awake && qp_now_ns() < deadline_ns)
			;
		if (pool->round == round)
			sleep_while(&pool->round, round);
	}
	return NULL;
}

bool qp_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	const bool started = pthread_create(thread, NULL, run, argument) == 0;

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}

static void start_threads(struct qp_threads *pool, unsigned wanted)
{
	while (pool->started < wanted && pool->started < pool->limit) {
		if (qp_thread_start(&pool->handles[pool->started], serve, pool))
			pool->started++;
		else
			pool->limit = pool->started;
	}
}

struct qp_threads *qp_threads_take(struct qp_threads *threads)
{
	if (threads->count < 2 || atomic_exchange(&threads->busy, true))
		return NULL;
	/* A forked child has its parent's pool, but none of the threads. */
	if (threads->owner != getpid()) {
		const long online = sysconf(_SC_NPROCESSORS_ONLN);

		threads->owner = getpid();
		threads->started = 0;
		threads->limit = (online > 0 && online < threads->count ? (unsigned)online
		                                                        : threads->count) -
		                 1;
	}
	return threads;
}

void qp_threads_run(struct qp_threads *pool, qp_work *work, void *context, unsigned items,
                    bool more_follows)
{
	if (!pool || items < 2) {
		for (size_t index = 0; index < items; index++)
			work(context, index);
		return;
	}
	start_threads(pool, items - 1);
	pool->work = work;
	pool->context = context;
	pool->items = items;
	pool->stay_awake = more_follows;
	pool->unfinished = items;
	pool->unclaimed = items;
	pool->round++;
	wake(&pool->round, items - 1 < pool->started ? items - 1 : pool->started);
	work_on_items(pool, true);

	const uint64_t deadline_ns = qp_now_ns() + SPIN_NS;

	for (unsigned left; (left = pool->unfinished) > 0;)
		if (qp_now_ns() > deadline_ns)
			sleep_while(&pool->unfinished, left);
}

void qp_threads_return(struct qp_threads *pool)
{
	if (pool)
		pool->busy = false;
}

void qp_threads_free(struct qp_threads *threads)
{
	if (threads->owner != getpid())
		return;
	threads->closing = true;
	threads->round++;
	wake(&threads->round, threads->started);
	for (unsigned i = 0; i < threads->started; i++)
		pthread_join(threads->handles[i], NULL);
}
