#include "loader/base/lock.h"

/* Heads the list of all locks, and guards it. */
static struct qp_lock all = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static void lock_all(void)
{
	for (struct qp_lock *lock = &all; lock; lock = lock->next)
		qp_lock(lock);
}

static void unlock_all(void)
{
	for (struct qp_lock *lock = all.next; lock; lock = lock->next)
		qp_unlock(lock);
	qp_unlock(&all);
}

__attribute__((constructor)) static void watch_for_forks(void)
{
	pthread_atfork(lock_all, unlock_all, unlock_all);
}

void qp_lock_open(struct qp_lock *lock)
{
	pthread_mutex_init(&lock->mutex, NULL);
	qp_lock(&all);
	lock->next = all.next;
	lock->link = &all.next;
	if (lock->next)
		lock->next->link = &lock->next;
	all.next = lock;
	qp_unlock(&all);
}

void qp_lock_close(struct qp_lock *lock)
{
	qp_lock(&all);
	*lock->link = lock->next;
	if (lock->next)
		lock->next->link = lock->link;
	qp_unlock(&all);
	pthread_mutex_destroy(&lock->mutex);
}
