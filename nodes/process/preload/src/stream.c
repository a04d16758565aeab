// Sockets. None is real: the one connection that the program can have is a stream of bytes to the daemon.
#include "link.h"

#include <netdb.h>
#include <sys/socket.h>

EXPORT int socket(int domain, int type, int protocol) {
	return call(SOCKET, domain, type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) < 0 ? -1 : open_as(LISTENER);
}

static int check_socket(int fd) { return kind_of(fd) == LISTENER || kind_of(fd) == STREAM ? 0 : fail(ENOTSOCK); }

EXPORT int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) { return check_socket(fd); }
EXPORT int listen(int fd, int backlog) { return check_socket(fd); }
EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t size) { return check_socket(fd); }

EXPORT int accept4(int fd, __SOCKADDR_ARG address, socklen_t *size, int flags) {
	struct page *p = shared();
	pass(p->poll_cost);
	if (!p->dialing)
		return fail(EAGAIN);
	call(ACCEPT, 0, 0);
	if (size)
		*size = 0;
	return open_as(STREAM);
}

EXPORT int accept(int fd, __SOCKADDR_ARG address, socklen_t *size) { return accept4(fd, address, size, 0); }

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
	return call(CONNECT, 0, 0) < 0 ? -1 : become(fd, STREAM);
}

EXPORT struct hostent *gethostbyname(const char *name) { return NULL; }

EXPORT int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
	return EAI_NONAME;
}

// A read of the stream gives what the daemon has when it answers, and else EAGAIN.
EXPORT ssize_t read(int fd, void *buffer, size_t size) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_read, fd, buffer, size);
	struct page *p = shared();
	if (p->in_start == p->in_end)
		pass(p->poll_cost);
	if (p->in_start == p->in_end && p->now > p->read_until)
		call(WAIT, 0, 0);
	if (p->in_start == p->in_end)
		return fail(EAGAIN);
	size = least(size, p->in_end - p->in_start);
	memcpy(buffer, p->in + p->in_start, size);
	p->in_start += size;
	return size;
}

// What is written reaches the daemon with the next call.
EXPORT ssize_t write(int fd, const void *buffer, size_t size) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_write, fd, buffer, size);
	struct page *p = shared();
	for (size_t done = 0, part; done < size; done += part) {
		if (p->now > p->write_until || p->out_end == sizeof p->out)
			call(WAIT, 0, 0);
		part = least(size - done, sizeof p->out - p->out_end);
		memcpy(p->out + p->out_end, (const char *)buffer + done, part);
		p->out_end += part;
	}
	return size;
}
