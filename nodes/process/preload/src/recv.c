// The other names for reading and writing the stream.
#include "link.h"

#include <sys/socket.h>

EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_recvfrom, fd, buffer, size, flags, NULL, NULL);
	return flags & MSG_PEEK ? fail(EOPNOTSUPP) : read(fd, buffer, size);
}

EXPORT ssize_t send(int fd, const void *buffer, size_t size, int flags) {
	if (kind_of(fd) != STREAM)
		return syscall(SYS_sendto, fd, buffer, size, flags, NULL, 0);
	return write(fd, buffer, size);
}

// _FORTIFY_SOURCE calls these where it knows the buffer's size.
EXPORT ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room) {
	return read(fd, buffer, least(size, room));
}

EXPORT ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags) {
	return recv(fd, buffer, least(size, room), flags);
}
