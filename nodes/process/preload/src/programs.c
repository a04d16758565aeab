// Other programs and threads. None is started.
#include "link.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

// A command prints nothing, and ends as one does that the shell cannot find.
enum { NOT_FOUND = 127 << 8 };

EXPORT int system(const char *command) { return command ? NOT_FOUND : 0; }
EXPORT FILE *popen(const char *command, const char *mode) { return fopen("/dev/null", mode); }

EXPORT int pclose(FILE *file) {
	fclose(file);
	return NOT_FOUND;
}

EXPORT pid_t fork(void) { return fail(EPERM); }

EXPORT int execv(const char *path, char *const arguments[]) {
	put_path(path);
	return call(EXEC, 0, 0);
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
	return execv(path, arguments);
}

ALIAS(execvp, execv);

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
	call(THREAD, 0, 0);
	return EAGAIN;
}
