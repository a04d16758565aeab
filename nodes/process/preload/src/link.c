// The turns that the program and the daemon take.
#include "link.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>

// The descriptors that the daemon passes on.
enum { BELL = 3, PAGE, LIBRARY };

static struct page *page;
static uint8_t kinds[1024];

// shared attaches at the first use, which may be in another library's constructor.
struct page *shared(void) {
	if (page)
		return page;
	page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED, PAGE, 0);
	if (page == MAP_FAILED)
		_exit(125);
	syscall(SYS_close, PAGE);
	syscall(SYS_close, LIBRARY);
	call(HELLO, sizeof *page, 0);
	// The answer is a filter for what goes around this library. Emulators of other processors refuse it.
	struct sock_fprog filter = {page->size / sizeof(struct sock_filter), (struct sock_filter *)page->data};
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &filter);
	return page;
}

__attribute__((constructor)) static void attach(void) { shared(); }

static void ring(long direction) {
	char bell = 0;
	long done;
	do
		done = syscall(direction, BELL, &bell, 1);
	while (done < 0 && errno == EINTR);
	if (done != 1)
		_exit(125);
}

int call(enum op op, int arg0, int arg1) {
	struct page *p = shared();
	p->op = op;
	p->arg[0] = arg0;
	p->arg[1] = arg1;
	ring(SYS_write);
	ring(SYS_read);
	return p->result < 0 ? fail(-p->result) : p->result;
}

void pass(int64_t nanoseconds) {
	struct page *p = shared();
	if (nanoseconds > 0 && __builtin_add_overflow(p->now, nanoseconds, &p->now))
		p->now = INT64_MAX;
	if (p->now > p->horizon)
		call(WAIT, 0, 0);
}

enum kind kind_of(int fd) { return (unsigned)fd < sizeof kinds ? kinds[fd] : REAL; }

int become(int fd, enum kind kind) {
	if ((unsigned)fd >= sizeof kinds)
		return fail(EMFILE);
	kinds[fd] = kind;
	return 0;
}

int open_as(enum kind kind) {
	int fd = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
	if (fd < 0 || become(fd, kind) == 0)
		return fd;
	syscall(SYS_close, fd);
	return fail(EMFILE);
}

EXPORT int close(int fd) {
	if (kind_of(fd) == STREAM)
		call(HANG_UP, 0, 0);
	if (kind_of(fd) != REAL)
		become(fd, REAL);
	return syscall(SYS_close, fd);
}
