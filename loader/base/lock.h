/* A mutex that fork() waits for, so that no child finds it held by a thread that it lacks. */
#ifndef QP_LOADER_BASE_LOCK_H
#define QP_LOADER_BASE_LOCK_H

#include <pthread.h>

/* A thread holds one at a time, and opens or closes none meanwhile. */
struct qp_lock {
	pthread_mutex_t mutex;
	struct qp_lock *next, **link;
};

void qp_lock_open(struct qp_lock *lock);
void qp_lock_close(struct qp_lock *lock);

static inline void qp_lock(struct qp_lock *lock)
{
	pthread_mutex_lock(&lock->mutex);
}

static inline void qp_unlock(struct qp_lock *lock)
{
	pthread_mutex_unlock(&lock->mutex);
}

#endif
