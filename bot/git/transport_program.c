/* Git's protocol through a program's input and output: ssh for a remote repository, git for one on this machine. */
#include "bot/git/transport.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bot/sys/curl.h"
#include "bot/sys/files.h"
#include "rules/text.h"

enum {
    SSH_FAILED = 255, /* ssh's own exit status, as opposed to the remote command's */
    COMPLAINT_LIMIT = 1000,
    EXIT_PATIENCE_US = 2 * G_USEC_PER_SEC,
    EXIT_POLL_US = 500,
};

typedef struct {
    MbTransport base;
    const char *directory;
    GPid pid;         /* 0 when none runs */
    int socket;       /* its input and output: unlike a pipe, a socket can be written to without risking SIGPIPE */
    FILE *complaints; /* its stderr: a file, because ssh's connection master keeps a pipe open long after */
    bool has_answered;
} Program;

static char *configured_ssh_command(void)
{
    g_autoptr(git_config) config = NULL;
    g_auto(git_buf) value = { 0 };
    if (g_getenv("GIT_SSH_COMMAND"))
        return g_strdup(g_getenv("GIT_SSH_COMMAND"));
    if (git_config_open_default(&config) == 0 && git_config_get_string_buf(&value, config, "core.sshCommand") == 0)
        return g_strdup(value.ptr);
    return NULL;
}

static void add_ssh_arguments(GPtrArray *argv, const MbAddress *address, const char *service)
{
    g_autofree char *command = configured_ssh_command();
    if (command && *command) {
        g_ptr_array_add(argv, g_strdup("/bin/sh"));
        g_ptr_array_add(argv, g_strdup("-c"));
        g_ptr_array_add(argv, g_strconcat(command, " \"$@\"", NULL));
        g_ptr_array_add(argv, g_strdup("ssh"));
    } else {
        g_ptr_array_add(argv, g_strdup(g_getenv("GIT_SSH") ? g_getenv("GIT_SSH") : "ssh"));
    }
    if (address->port > 0) {
        g_ptr_array_add(argv, g_strdup("-p"));
        g_ptr_array_add(argv, g_strdup_printf("%d", address->port));
    }
    g_autofree char *path = g_shell_quote(address->path);
    g_ptr_array_add(argv, address->user ? g_strjoin("@", address->user, address->host, NULL) : g_strdup(address->host));
    g_ptr_array_add(argv, g_strjoin(" ", service, path, NULL));
}

static GStrv command_line(const MbAddress *address, const char *service)
{
    GPtrArray *argv = g_ptr_array_new();
    if (address->kind == MB_ADDRESS_SSH) {
        add_ssh_arguments(argv, address, service);
    } else {
        g_ptr_array_add(argv, g_strdup("git"));
        g_ptr_array_add(argv, g_strdup(service + strlen("git-")));
        g_ptr_array_add(argv, g_strdup(address->path));
    }
    g_ptr_array_add(argv, NULL);
    return (GStrv)g_ptr_array_free(argv, false);
}

/* Ours, without the secrets, and without what would point git at another repository when we run inside a hook. */
static GStrv environment(void)
{
    g_auto(GStrv) dropped =
        g_strsplit("GH_TOKEN GITHUB_TOKEN PGPASSWORD MERGEBOT_STORE MERGEBOT_WEBHOOK_SECRET "
                   "MERGEBOT_WEBHOOK_SECRET_OLD GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE "
                   "GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH "
                   "GIT_NAMESPACE GIT_PROTOCOL GIT_CONFIG GIT_CONFIG_PARAMETERS",
                   " ", 0);
    GStrv variables = g_get_environ();
    for (char **name = dropped; *name; name++)
        variables = g_environ_unsetenv(variables, *name);
    return variables;
}

/* Hangs up, and returns the program's exit status: -1 if it had to be killed or was not running. */
static int stop(Program *program)
{
    if (!program->pid)
        return -1;
    close(program->socket);
    int status = -1;
    gint64 deadline = g_get_monotonic_time() + (program->base.fault ? 0 : EXIT_PATIENCE_US);
    int next_signal = SIGTERM; /* first, so that git removes its lock files */
    while (waitpid(program->pid, &status, WNOHANG) == 0) {
        if (g_get_monotonic_time() > deadline) {
            kill(program->pid, next_signal);
            next_signal = SIGKILL;
            deadline += EXIT_PATIENCE_US;
        }
        g_usleep(EXIT_POLL_US);
    }
    program->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* The end of what it wrote, where the reason is: a long banner may come first. */
static char *read_complaints(Program *program)
{
    char text[COMPLAINT_LIMIT + 1] = { 0 };
    if (fseek(program->complaints, -COMPLAINT_LIMIT, SEEK_END) < 0)
        rewind(program->complaints);
    if (fread(text, 1, COMPLAINT_LIMIT, program->complaints) == 0)
        return g_strdup("the server hung up");
    return mb_text_line(g_strstrip(g_strdelimit(text, "\r\n", ' ')));
}

static bool fail_hung_up(Program *program, GError **error)
{
    int status = stop(program);
    g_autofree char *said = read_complaints(program);
    if (strstr(said, "Host key verification failed"))
        return mb_fail(error, MB_ERROR_FORGE, "%s; check the host's key, and put it in ~/.ssh/known_hosts", said);
    if (status == SSH_FAILED && strstr(said, "Permission denied"))
        return mb_fail(error, MB_ERROR_FORGE, "%s; load a key that the server accepts with ssh-add", said);
    if (program->has_answered || status == SSH_FAILED)
        return mb_fail(error, MB_ERROR_NETWORK, "%s; check that the server is up, then run again", said);
    return mb_fail(error, MB_ERROR_FORGE, "%s; check that the repository exists and that you may use it", said);
}

/* Decides what follows a transfer on the socket that moved nothing: waits for @event and returns true, or fails. */
static bool await(Program *program, ssize_t result, short event, GError **error)
{
    if (result == 0 || (errno != EAGAIN && errno != EINTR))
        return fail_hung_up(program, error);
    struct pollfd wanted = { .fd = program->socket, .events = event };
    return poll(&wanted, 1, (int)mb_network_timeout() * 1000) != 0 ||
           mb_fail(error, MB_ERROR_NETWORK,
                   "timed out after %ld s of silence from the server; run again, or raise MERGEBOT_TIMEOUT",
                   mb_network_timeout());
}

static bool write_input(MbTransport *transport, const char *data, size_t size, GError **error)
{
    Program *program = (Program *)transport;
    while (size > 0) {
        ssize_t sent = send(program->socket, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0) {
            data += sent;
            size -= (size_t)sent;
        } else if (!await(program, sent, POLLOUT, error)) {
            return false;
        }
    }
    return true;
}

static bool read_output(MbTransport *transport, char *data, size_t size, size_t *count, GError **error)
{
    Program *program = (Program *)transport;
    ssize_t received = 0;
    while ((received = recv(program->socket, data, size, MSG_DONTWAIT)) <= 0)
        if (!await(program, received, POLLIN, error))
            return false;
    program->has_answered = true;
    *count = (size_t)received;
    return true;
}

static bool spawn(Program *program, char **argv, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot start %s: %s", argv[0], g_strerror(errno));
    g_auto(GStrv) variables = environment();
    g_autoptr(GError) failure = NULL;
    bool started = g_spawn_async_with_fds(NULL, argv, variables, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
                                          NULL, &program->pid, ends[1], ends[1], fileno(program->complaints), &failure);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return mb_fail(error, MB_ERROR_SYSTEM, "%s; install it, or use the repository's HTTPS URL", failure->message);
    }
    program->socket = ends[0];
    program->has_answered = false;
    return true;
}

static void end(MbTransport *transport)
{
    Program *program = (Program *)transport;
    stop(program);
    g_clear_pointer(&program->complaints, fclose);
}

static bool begin(MbTransport *transport, const char *service, G_GNUC_UNUSED bool lists_refs, GError **error)
{
    Program *program = (Program *)transport;
    g_auto(GStrv) argv = command_line(transport->address, service);
    program->complaints = mb_files_open_nameless(program->directory, error);
    if (program->complaints && spawn(program, argv, error))
        return true;
    end(transport);
    return false;
}

MbTransport *mb_transport_new_program(const MbAddress *address, const char *directory)
{
    static const MbChannel channel = { .begin = begin, .write = write_input, .read = read_output, .end = end };
    Program *program = g_new0(Program, 1);
    program->base = (MbTransport){ .channel = &channel, .address = address };
    program->directory = directory;
    return &program->base;
}
