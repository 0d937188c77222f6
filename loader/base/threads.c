#include "loader/base/threads.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

pthreadpool_t qp_threads_take(struct qp_threads *threads)
{
	sigset_t all;
	sigset_t before;

	if (threads->count < 2 || atomic_exchange(&threads->busy, true))
		return NULL;
	/* A forked child has the parent's pool, but none of its threads. */
	if (threads->pool && threads->owner == getpid())
		return threads->pool;

	/* The workers inherit the mask, so the host's signals go to the host's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	threads->pool = pthreadpool_create(threads->count);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	threads->owner = getpid();
	if (threads->pool)
		return threads->pool;
	atomic_store(&threads->busy, false);
	return NULL;
}

void qp_threads_return(struct qp_threads *threads, pthreadpool_t pool)
{
	if (pool)
		atomic_store(&threads->busy, false);
}

void qp_threads_free(struct qp_threads *threads)
{
	if (threads->pool && threads->owner == getpid())
		pthreadpool_destroy(threads->pool);
}
