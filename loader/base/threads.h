/* A pool of threads that starts on first use, and serves one call at a time. */
#ifndef QP_LOADER_BASE_THREADS_H
#define QP_LOADER_BASE_THREADS_H

#include <stdatomic.h>
#include <sys/types.h>

#include <pthreadpool.h>

#include <qplug/library.h>

struct qp_threads {
	unsigned count; /* the caller's included */
	atomic_bool busy;
	pthreadpool_t pool;
	pid_t owner;
};

/* NULL if there is one thread, or another call has the pool: work on the calling thread then. */
pthreadpool_t qp_threads_take(struct qp_threads *threads);
/* Takes whatever qp_threads_take() gave. */
void qp_threads_return(struct qp_threads *threads, pthreadpool_t pool);
void qp_threads_free(struct qp_threads *threads);

#endif
