// The relay moves one TCP connection's bytes into shared memory. relay_linux.go is the daemon's side of this file.
// With ../recv.c it is a build of the library by itself, so the program keeps its clock, files and threads.
#include "../link.h"

#include <linux/futex.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

// The descriptor that the daemon passes on.
enum { MEMORY = 3 };

enum turn { PROGRAM, PROGRAM_AWAITED, DAEMON };

// Only the side whose turn it is touches the buffers.
static struct relay {
	_Atomic uint32_t turn;
	int32_t daemon, port, attached;
	uint32_t in_start, in_end, out_end;
	uint8_t in[2020], out[14336];
} *relay;

static int stream = -1;

enum kind kind_of(int fd) { return fd >= 0 && fd == stream ? STREAM : REAL; }

// attach takes the connection that the daemon has named. Only the daemon's own child may: the kernel ends that one
// with the daemon, and any other has to see its socket close.
static void attach(int fd, const struct sockaddr_in *to) {
	struct stat file;
	if (syscall(SYS_fstat, MEMORY, &file) < 0 || file.st_size != sizeof *relay)
		return;
	struct relay *r = mmap(NULL, sizeof *r, PROT_READ | PROT_WRITE, MAP_SHARED, MEMORY, 0);
	if (r == MAP_FAILED)
		return;
	if (r->daemon != getppid() || r->port != ntohs(to->sin_port)) {
		munmap(r, sizeof *r);
		return;
	}
	relay = r;
	stream = fd;
	r->attached = 1;
}

// The socket is connected all the same. Its options work, and its end tells the daemon of the program's.
EXPORT int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size) {
	if (!relay && size >= sizeof(struct sockaddr_in) && address.__sockaddr__->sa_family == AF_INET)
		attach(fd, address.__sockaddr_in__);
	return syscall(SYS_connect, fd, address.__sockaddr__, size);
}

static void take_turns(void) {
	if (atomic_exchange(&relay->turn, DAEMON) == PROGRAM_AWAITED)
		syscall(SYS_futex, &relay->turn, FUTEX_WAKE, 1);
	while (relay->turn == DAEMON)
		syscall(SYS_futex, &relay->turn, FUTEX_WAIT, DAEMON, NULL);
}

EXPORT ssize_t read(int fd, void *buffer, size_t size) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_read, fd, buffer, size);
	while (size > 0 && relay->in_start == relay->in_end)
		take_turns();
	size = least(size, relay->in_end - relay->in_start);
	memcpy(buffer, relay->in + relay->in_start, size);
	relay->in_start += size;
	return size;
}

// What is written reaches the daemon when the program has nothing left to read, fills the buffer, or ends.
EXPORT ssize_t write(int fd, const void *buffer, size_t size) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_write, fd, buffer, size);
	for (size_t done = 0, part; done < size; done += part) {
		part = least(size - done, sizeof relay->out - relay->out_end);
		memcpy(relay->out + relay->out_end, (const char *)buffer + done, part);
		relay->out_end += part;
		if (relay->out_end == sizeof relay->out)
			take_turns();
	}
	return size;
}

EXPORT int close(int fd) {
	if (kind_of(fd) == STREAM)
		stream = -1;
	return syscall(SYS_close, fd);
}
