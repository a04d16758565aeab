// Time, sleep and randomness. All clocks are one, and reading it takes time, so that a busy wait ends.
#include "link.h"

#include <pthread.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>

#define SECOND INT64_C(1000000000)

static int64_t read_clock(void) {
	struct page *p = shared();
	pass(p->poll_cost);
	return p->epoch + p->now;
}

static int64_t nanoseconds(const struct timespec *t) {
	return t->tv_sec >= INT64_MAX / SECOND ? INT64_MAX : t->tv_sec * SECOND + t->tv_nsec;
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *t) {
	int64_t now = read_clock();
	*t = (struct timespec){now / SECOND, now % SECOND};
	return 0;
}

EXPORT int gettimeofday(struct timeval *t, void *zone) {
	int64_t now = read_clock();
	*t = (struct timeval){now / SECOND, now % SECOND / 1000};
	return 0;
}

EXPORT time_t time(time_t *copy) {
	time_t now = read_clock() / SECOND;
	if (copy)
		*copy = now;
	return now;
}

EXPORT int clock_settime(clockid_t clock, const struct timespec *t) { return fail(EPERM); }
EXPORT int settimeofday(const struct timeval *t, const struct timezone *zone) { return fail(EPERM); }

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *t, struct timespec *left) {
	struct page *p = shared();
	pass(nanoseconds(t) - (flags & TIMER_ABSTIME ? p->epoch + p->now : 0));
	return 0;
}

EXPORT int nanosleep(const struct timespec *t, struct timespec *left) { return clock_nanosleep(0, 0, t, left); }

EXPORT int usleep(useconds_t microseconds) {
	pass(microseconds * INT64_C(1000));
	return 0;
}

EXPORT unsigned sleep(unsigned seconds) {
	pass(seconds * SECOND);
	return 0;
}

EXPORT int sched_yield(void) {
	pass(shared()->yield_cost);
	return 0;
}

// The program has one thread, so nothing can signal it.
EXPORT int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex, const struct timespec *t) {
	clock_nanosleep(0, TIMER_ABSTIME, t, NULL);
	return ETIMEDOUT;
}

EXPORT int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex, clockid_t clock,
				  const struct timespec *t) {
	return pthread_cond_timedwait(cond, mutex, t);
}

EXPORT ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
	for (size_t done = 0; done < size; done += DATA_SIZE) {
		struct page *p = shared();
		p->size = least(size - done, DATA_SIZE);
		call(RANDOM, 0, 0);
		memcpy((char *)buffer + done, p->data, p->size);
	}
	return size;
}

EXPORT int getentropy(void *buffer, size_t size) {
	getrandom(buffer, size, 0);
	return 0;
}
