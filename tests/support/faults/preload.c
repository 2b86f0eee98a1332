/* Loaded into the program by LD_PRELOAD, so that the product needs no hook for the fault runs.
 *
 * Before and after each commit that changes rows, it names the transaction's steps on the socket FAULTS_SOCKET, and
 * waits to be told whether to go on. It also sets the clock ahead by FAULTS_SECONDS_AHEAD. */
#include <dlfcn.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

int64_t g_get_real_time(void);

/* Of the open transaction; SQLite allows one that writes. Threads may share a commit, so each adds the first table that
 * it changes. */
static char steps[4096];
static pid_t last_thread;
static _Thread_local bool has_committed;

static void note_change(void *unused, int operation, const char *database, const char *table, sqlite3_int64 row)
{
    (void)unused, (void)operation, (void)database, (void)row;
    char thread[16] = "";
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    /* When a lease is renewed is up to the clock, so that is no step that a second run would meet again. */
    if (gettid() == last_thread || strcmp(thread, "heartbeat") == 0)
        return;
    last_thread = gettid();
    size_t used = strlen(steps);
    snprintf(steps + used, sizeof steps - used, "\tstore %s", table);
}

static void forget_changes(void *unused)
{
    (void)unused;
    steps[0] = '\0';
    last_thread = 0;
}

static bool may_go_on(const char *moment)
{
    if (!steps[0])
        return true;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("FAULTS_SOCKET"));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char answer = 0;
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        dprintf(fd, "%s%s\n", moment, steps) < 0 || read(fd, &answer, 1) != 1)
        abort();
    close(fd);
    return answer == 'y';
}

static int before_commit(void *unused)
{
    (void)unused;
    has_committed = may_go_on("before");
    return !has_committed;
}

int sqlite3_step(sqlite3_stmt *statement)
{
    int (*step)(sqlite3_stmt *);
    *(void **)&step = dlsym(RTLD_NEXT, "sqlite3_step");
    int code = step(statement);
    if (!has_committed)
        return code;
    has_committed = false;
    bool goes_on = may_go_on("after");
    forget_changes(NULL);
    return goes_on ? code : SQLITE_IOERR;
}

int sqlite3_open_v2(const char *filename, sqlite3 **ppDb, int flags, const char *zVfs)
{
    int (*open_store)(const char *, sqlite3 **, int, const char *);
    *(void **)&open_store = dlsym(RTLD_NEXT, "sqlite3_open_v2");
    int code = open_store(filename, ppDb, flags, zVfs);
    if (code == SQLITE_OK) {
        sqlite3_update_hook(*ppDb, note_change, NULL);
        sqlite3_rollback_hook(*ppDb, forget_changes, NULL);
        sqlite3_commit_hook(*ppDb, before_commit, NULL);
    }
    return code;
}

int64_t g_get_real_time(void)
{
    const char *ahead = getenv("FAULTS_SECONDS_AHEAD");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec + (ahead ? strtol(ahead, NULL, 10) : 0)) * 1000000 + now.tv_nsec / 1000;
}
