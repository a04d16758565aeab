// The library forwards a program's calls to the daemon, and decides nothing. page.go is the daemon's side of this file.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define ALIAS(name, target) EXPORT extern __typeof(target) name __attribute__((alias(#target)))

enum op { HELLO, WAIT, RANDOM, OPEN, TRANSFER, SET_LINE, SOCKET, ACCEPT, CONNECT, HANG_UP, EXEC, THREAD };

enum { LINES = 8, DATA_SIZE = 4096 };

// The memory that both sides share. They take turns, so it needs no lock. Times are nanoseconds of uptime.
struct page {
	int64_t now;
	// The program waits for the daemon once now is past: for anything, to write, and to find nothing to read.
	int64_t horizon, write_until, read_until;
	int64_t epoch, poll_cost, yield_cost;
	struct {
		int64_t high, flips_at;
	} lines[LINES];

	int32_t op, arg[2], result, size;
	int32_t dialing, in_start, in_end, out_end;
	uint8_t data[DATA_SIZE], in[DATA_SIZE], out[4 * DATA_SIZE];
};

struct page *shared(void);

// call hands the turn to the daemon. Like a system call it returns -1 and sets errno if it fails.
int call(enum op op, int arg0, int arg1);

// pass moves the clock on.
void pass(int64_t nanoseconds);

// What a descriptor stands for. All but REAL are open on /dev/null.
enum kind { REAL, DEVICE, LISTENER, STREAM };
enum kind kind_of(int fd);
int open_as(enum kind kind);
int become(int fd, enum kind kind);

// put_path makes a path the data of the next call.
void put_path(const char *path);

// ask returns REAL or DEVICE for a path that the program may open, or else -1.
int ask(const char *path);

static inline int fail(int why) {
	errno = why;
	return -1;
}

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }
