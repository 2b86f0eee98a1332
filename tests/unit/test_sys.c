/* What another program prints or a server replies is bounded. */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bot/sys/http.h"
#include "bot/sys/process.h"
#include "tests/unit/unit.h"
#include "webhooks/socket.h"

static void assert_run_fails(const char *const *argv, int seconds, const char *expected)
{
    g_auto(MbProcess) process = { 0 };
    g_autoptr(GError) error = NULL;
    assert_false(mb_process_run(argv, (const char *[]){ "LC_ALL=C", NULL }, seconds, &process, &error));
    assert_string_equal(error->message, expected);
}

TEST(a_program_is_killed_past_its_output_or_its_time)
{
    assert_run_fails((const char *[]){ "yes", NULL }, 600, "yes printed more than the limit of 64 MiB");
    assert_run_fails((const char *[]){ "sleep", "600", NULL }, 0, "sleep did not finish in 0 s");
}

typedef struct {
    int fd;
    const char *start;
} Babbler;

/* Answers one client with its start, and then with one line for as long as the client listens. */
static void *babble(void *data)
{
    static const char line[] = "X-More: more more more more more more more more more more more more more more\r\n";
    const Babbler *babbler = data;
    poll(&(struct pollfd){ .fd = babbler->fd, .events = POLLIN }, 1, -1);
    int client = accept(babbler->fd, NULL, NULL);
    for (const char *text = babbler->start; send(client, text, strlen(text), MSG_NOSIGNAL) > 0;)
        text = line;
    close(client);
    return NULL;
}

static void assert_reply_fails(const char *start, const char *expected)
{
    g_autofree char *address = NULL;
    Babbler babbler = { mb_socket_listen("127.0.0.1:0", &address, NULL), start };
    g_autofree char *url = g_strconcat("http://", address, NULL);
    GThread *thread = g_thread_new("babbler", babble, &babbler);
    MbHttp *http = mb_http_new();
    g_autoptr(GError) error = NULL;
    const MbHttpRequest request = { "GET", url, (const char *[]){ NULL }, .size_limit = 4096 };
    g_autoptr(MbHttpReply) reply = mb_http_send(http, &request, &error);
    mb_http_free(http);
    g_thread_join(thread);
    close(babbler.fd);

    assert_null(reply);
    assert_int_equal(error->code, MB_ERROR_FORGE);
    assert_string_equal(error->message, expected);
}

TEST(an_endless_reply_is_refused_by_the_limit_that_it_passes)
{
    assert_reply_fails("HTTP/1.1 200 OK\r\n", "the reply's headers are larger than the limit of 256 KiB");
    assert_reply_fails("HTTP/1.1 200 OK\r\n\r\n", "the reply is larger than the limit of 4 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_is_killed_past_its_output_or_its_time),
        cmocka_unit_test(an_endless_reply_is_refused_by_the_limit_that_it_passes),
    };
    g_setenv("no_proxy", "*", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
