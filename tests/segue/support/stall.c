/* A stand-in for a network disk that has stopped answering. It is loaded with LD_PRELOAD.
 * While the file `stalled` is in HOME, no look at a file below `Disk` returns. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void wait_for_disk(const char *path) {
    if (path != NULL && strstr(path, "/Disk/") != NULL) {
        char marker[PATH_MAX];
        snprintf(marker, sizeof marker, "%s/stalled", getenv("HOME"));
        while (access(marker, F_OK) == 0) {
            usleep(10000);
        }
    }
}

int statx(int folder, const char *path, int flags, unsigned mask, void *found) {
    wait_for_disk(path);
    return (int)syscall(SYS_statx, folder, path, flags, mask, found);
}

char *realpath(const char *path, char *resolved) {
    char *(*next)(const char *, char *) = dlsym(RTLD_NEXT, "realpath");
    wait_for_disk(path);
    return next(path, resolved);
}
