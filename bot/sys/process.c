/* Runs another program: no shell, no input, none of our environment, and not for ever. */
#include "bot/sys/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAMS = 2,             /* stdout, stderr */
    OUTPUT_LIMIT = 64 << 20, /* of both together */
    READ_SIZE = 16384,
    EXIT_POLL_MICROSECONDS = 200,
};

void mb_process_clear(MbProcess *process)
{
    if (process->out)
        g_string_free(process->out, true);
    if (process->err)
        g_string_free(process->err, true);
    *process = (MbProcess){ 0 };
}

/* Returns 0 or an errno. The child leads a process group, so that whatever it starts can be killed with it. */
static int spawn(const char *const *argv, const char *const *environment, const int outputs[STREAMS], pid_t *child)
{
    g_auto(GStrv) variables = g_strdupv((char **)environment);
    if (g_getenv("PATH"))
        variables = g_environ_setenv(variables, "PATH", g_getenv("PATH"), false);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, outputs[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    int failure = posix_spawnp(child, argv[0], &actions, &attributes, (char *const *)argv, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static bool has_said_too_much(const MbProcess *process)
{
    return process->out->len + process->err->len > OUTPUT_LIMIT;
}

/* Returns whether both streams ended before @deadline, and within the limit. */
static bool read_streams(const int inputs[STREAMS], gint64 deadline, MbProcess *process)
{
    struct pollfd streams[STREAMS] = { { inputs[0], POLLIN, 0 }, { inputs[1], POLLIN, 0 } };
    GString *texts[STREAMS] = { process->out, process->err };
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        gint64 left = deadline - g_get_monotonic_time();
        if (left <= 0 || has_said_too_much(process))
            return false;
        if (poll(streams, STREAMS, (int)MIN(left / G_TIME_SPAN_MILLISECOND + 1, G_MAXINT)) <= 0)
            continue;
        for (int i = 0; i < STREAMS; i++) {
            if (!streams[i].revents)
                continue;
            char buffer[READ_SIZE];
            ssize_t count = read(streams[i].fd, buffer, sizeof buffer);
            if (count > 0)
                g_string_append_len(texts[i], buffer, count);
            else if (count == 0 || errno != EINTR)
                streams[i].fd = -1;
        }
    }
    return true;
}

static bool wait_for_exit(pid_t child, gint64 deadline, int *status)
{
    while (waitpid(child, status, WNOHANG) != child) {
        if (g_get_monotonic_time() >= deadline)
            return false;
        g_usleep(EXIT_POLL_MICROSECONDS);
    }
    return true;
}

static bool supervise(const char *name, pid_t child, const int inputs[STREAMS], int seconds, MbProcess *process,
                      GError **error)
{
    gint64 deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    g_auto(MbProcess) result = { .out = g_string_new(NULL), .err = g_string_new(NULL) };
    int status = 0;
    if (!read_streams(inputs, deadline, &result) || !wait_for_exit(child, deadline, &status)) {
        kill(-child, SIGKILL);
        waitpid(child, NULL, 0);
        if (has_said_too_much(&result))
            return mb_fail(error, MB_ERROR_SYSTEM, "%s printed more than the limit of %d MiB", name,
                           OUTPUT_LIMIT >> 20);
        return mb_fail(error, MB_ERROR_SYSTEM, "%s did not finish in %d s", name, seconds);
    }
    if (!WIFEXITED(status))
        return mb_fail(error, MB_ERROR_SYSTEM, "%s died of signal %d", name, WTERMSIG(status));
    *process = (MbProcess){ WEXITSTATUS(status), g_steal_pointer(&result.out), g_steal_pointer(&result.err) };
    return true;
}

static void close_streams(const int ends[STREAMS])
{
    for (int i = 0; i < STREAMS; i++)
        if (ends[i] >= 0)
            close(ends[i]);
}

bool mb_process_run(const char *const *argv, const char *const *environment, int seconds, MbProcess *process,
                    GError **error)
{
    int out[2] = { -1, -1 };
    int err[2] = { -1, -1 };
    bool piped = pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0;
    const int inputs[STREAMS] = { out[0], err[0] };
    const int outputs[STREAMS] = { out[1], err[1] };
    pid_t child = 0;
    int failure = piped ? spawn(argv, environment, outputs, &child) : errno;
    close_streams(outputs);
    bool done = piped && failure == 0
                    ? supervise(argv[0], child, inputs, seconds, process, error)
                    : mb_fail(error, MB_ERROR_SYSTEM, "cannot run %s: %s", argv[0], g_strerror(failure));
    close_streams(inputs);
    return done;
}
