/* Stands between a test's writer and the calls that change its files.
 *
 * INTERCEPT=skip leaves out the fdatasync of the journal and of sled's log.
 * INTERCEPT=ask announces one call at a time and waits for a byte. `y` lets it through, and any
 * other makes it find the disk full. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static bool is_mode(const char *mode) { return strcmp(getenv("INTERCEPT"), mode) == 0; }

/* Empty for the standard streams and whatever else is no file. */
static const char *path_of(int fd) {
    static __thread char path[4096];
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path - 1);
    path[fd > 2 && length > 0 && path[0] == '/' ? length : 0] = 0;
    return path;
}

static bool is_allowed(const char *call, const char *path) {
    char answer;
    if (dprintf(1, "\nasks %s %s\n", call, path) < 0 || read(0, &answer, 1) != 1) _exit(1);
    return answer == 'y';
}

/* The turn lasts through the call, so that no file changes while the test looks. */
#define ASK_THEN(call, path_once, ...)                                                  \
    typeof(call) *real = dlsym(RTLD_NEXT, #call);                                       \
    const char *target = path_once;                                                     \
    if (!is_mode("ask") || !*target) return real(__VA_ARGS__);                          \
    pthread_mutex_lock(&turn);                                                          \
    long result = is_allowed(#call, target) ? real(__VA_ARGS__) : (errno = ENOSPC, -1); \
    pthread_mutex_unlock(&turn);                                                        \
    return result

int fdatasync(int fd) {
    const char *path = path_of(fd), *name = basename(path);
    if (is_mode("skip") && (strcmp(name, "db") == 0 || strncmp(name, "journal.", 8) == 0)) return 0;
    ASK_THEN(fdatasync, path, fd);
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    bool creates = flags & O_CREAT && access(path, F_OK) != 0;
    ASK_THEN(open64, creates ? path : "", path, flags, mode);
}

int fsync(int fd) { ASK_THEN(fsync, path_of(fd), fd); }
int ftruncate64(int fd, off64_t length) { ASK_THEN(ftruncate64, path_of(fd), fd, length); }
int mkdir(const char *path, mode_t mode) { ASK_THEN(mkdir, path, path, mode); }
int rename(const char *from, const char *to) { ASK_THEN(rename, from, from, to); }
int unlink(const char *path) { ASK_THEN(unlink, path, path); }

ssize_t write(int fd, const void *bytes, size_t count) {
    ASK_THEN(write, path_of(fd), fd, bytes, count);
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
    ASK_THEN(pwrite64, path_of(fd), fd, bytes, count, offset);
}
