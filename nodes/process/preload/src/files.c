// Files. The daemon is asked before each is opened.
#include "link.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBC(name) ((__typeof(&name))dlsym(RTLD_NEXT, #name))

void put_path(const char *path) {
	struct page *p = shared();
	p->size = strnlen(path, DATA_SIZE);
	memcpy(p->data, path, p->size);
}

int ask(const char *path) {
	put_path(path);
	return call(OPEN, 0, 0);
}

static int open_file(int dir, const char *path, int flags, va_list rest) {
	int kind = ask(path);
	if (kind != REAL)
		return kind < 0 ? -1 : open_as(kind);
	int creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	return syscall(SYS_openat, dir, path, flags, creates ? va_arg(rest, mode_t) : 0);
}

EXPORT int open(const char *path, int flags, ...) {
	va_list rest;
	va_start(rest, flags);
	int fd = open_file(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

EXPORT int openat(int dir, const char *path, int flags, ...) {
	va_list rest;
	va_start(rest, flags);
	int fd = open_file(dir, path, flags, rest);
	va_end(rest);
	return fd;
}

// _FORTIFY_SOURCE calls this where the flags are not a constant.
EXPORT int __open_2(const char *path, int flags) { return open(path, flags, 0); }

EXPORT FILE *fopen(const char *path, const char *mode) {
	int kind = ask(path);
	return kind < 0 ? NULL : LIBC(fopen)(kind == REAL ? path : "/dev/null", mode);
}

ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(__open64_2, __open_2);
ALIAS(fopen64, fopen);

EXPORT int access(const char *path, int mode) {
	int kind = ask(path);
	if (kind != REAL)
		return kind < 0 ? -1 : 0;
	return syscall(SYS_faccessat, AT_FDCWD, path, mode);
}

// A node's power is cut by ending its process, which loses nothing that the kernel has.
EXPORT int fsync(int fd) { return 0; }

// A listing is a directory that is read in the order of its names, as the file system's own order does not repeat.
struct listing {
	DIR *dir;
	struct dirent **entries;
	int count, read;
	struct listing *next;
};

static struct listing *listings;

static struct listing **find(DIR *dir) {
	struct listing **l = &listings;
	while (*l && (*l)->dir != dir)
		l = &(*l)->next;
	return l;
}

static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

EXPORT DIR *opendir(const char *path) { return ask(path) < 0 ? NULL : LIBC(opendir)(path); }

EXPORT struct dirent *readdir(DIR *dir) {
	struct listing **found = find(dir);
	if (!*found && (*found = calloc(1, sizeof **found))) {
		(*found)->dir = dir;
		(*found)->count = scandirat(dirfd(dir), ".", &(*found)->entries, NULL, by_name);
	}
	struct listing *l = *found;
	return l && l->read < l->count ? l->entries[l->read++] : NULL;
}

EXPORT struct dirent64 *readdir64(DIR *dir) { return (struct dirent64 *)readdir(dir); }

EXPORT void rewinddir(DIR *dir) {
	struct listing **found = find(dir), *l = *found;
	if (!l)
		return;
	*found = l->next;
	for (int i = 0; i < l->count; i++)
		free(l->entries[i]);
	free(l->entries);
	free(l);
}

EXPORT int closedir(DIR *dir) {
	rewinddir(dir);
	return LIBC(closedir)(dir);
}
