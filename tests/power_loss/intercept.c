/* Takes the place of fdatasync for sled's log, in a test's writer.
 * INTERCEPT=skip leaves the sync out. INTERCEPT=ask announces it and waits for a byte. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_log(int fd) {
    char link[64], path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path);
    return length > 3 && memcmp(path + length - 3, "/db", 3) == 0;
}

int fdatasync(int fd) {
    if (is_log(fd)) {
        char answer;
        if (strcmp(getenv("INTERCEPT"), "skip") == 0) return 0;
        if (write(1, "\nsyncing\n", 9) != 9 || read(0, &answer, 1) != 1) _exit(1);
    }
    return syscall(SYS_fdatasync, fd);
}
