/*
 * A pool of threads that serves one call at a time. Threads start when work first needs them, and
 * never outnumber the processors. If one cannot start, the others do its share.
 */
#ifndef QP_LOADER_BASE_THREADS_H
#define QP_LOADER_BASE_THREADS_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include <qplug/library.h>

typedef void qp_work(void *context, size_t index);

/* Starts zeroed, but for `count`. */
struct qp_threads {
	unsigned count; /* the most to use, the caller included: 1 to QPLUG_MAX_THREADS */
	atomic_bool busy;

	pid_t owner;
	unsigned limit; /* on `started` */
	unsigned started;
	pthread_t handles[QPLUG_MAX_THREADS];

	/* The work in hand. */
	qp_work *work;
	void *context;
	unsigned items;
	atomic_uint unclaimed, unfinished;
	atomic_uint round; /* what idle threads wait on */
	atomic_bool stay_awake, closing;
};

/* With every signal blocked, so that the host's signals go to the host's threads. */
bool qp_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* A count for a pool, from a user's wish: 0 means 1. */
static inline unsigned qp_threads_count(unsigned wanted)
{
	return wanted > QPLUG_MAX_THREADS ? QPLUG_MAX_THREADS : wanted + !wanted;
}

/* Gives the pool; or NULL if it has one thread, or another call has it. */
struct qp_threads *qp_threads_take(struct qp_threads *threads);
/*
 * Calls work() for each index below `items`, and returns when all have ended. With no pool they
 * run in order on the calling thread. `more_follows` keeps idle threads spinning for a moment.
 */
void qp_threads_run(struct qp_threads *pool, qp_work *work, void *context, unsigned items,
                    bool more_follows);
/* Takes whatever qp_threads_take() gave. */
void qp_threads_return(struct qp_threads *pool);
void qp_threads_free(struct qp_threads *threads);

#endif
