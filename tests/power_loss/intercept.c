/* Takes the place of fdatasync for the journal and sled's log, in a test's writer.
 * INTERCEPT=skip leaves the sync out. INTERCEPT=ask announces one at a time and waits for a byte. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;

int fdatasync(int fd) {
    char link[64], path[4096] = "", answer;
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0) _exit(1);
    const char *name = strrchr(path, '/') + 1;
    if (strcmp(name, "db") == 0 || strncmp(name, "journal.", 8) == 0) {
        if (strcmp(getenv("INTERCEPT"), "skip") == 0) return 0;
        pthread_mutex_lock(&asking);
        if (dprintf(1, "\nsyncing %s\n", name) < 0 || read(0, &answer, 1) != 1) _exit(1);
        pthread_mutex_unlock(&asking);
    }
    return syscall(SYS_fdatasync, fd);
}
