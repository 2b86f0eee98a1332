/* Fuzzes webhook deliveries. An input's first line is the event's name, and the rest is the body. */
#include "rules/location.h"
#include "tests/fuzz/fuzz.h"
#include "webhooks/payload.h"
#include "webhooks/signature.h"

static void check_branch(const char *name)
{
    g_assert_true(!name || (*name && *name != '-' && !strstr(name, "..") && !strpbrk(name, " \t\r\n~^:?*[\\")));
}

static void check_repositories(const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        g_assert_true(mb_location_is_name(names->pdata[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *line_end = memchr(data, '\n', size);
    if (!line_end || line_end + 1 == data + size)
        return 0;
    g_autofree char *header = fuzz_text(data, (size_t)(line_end - data));
    MbSignature signature;
    mb_signature_parse(header, &signature);

    size_t body_size = (size_t)(data + size - line_end - 1);
    g_autofree char *body = g_memdup2(line_end + 1, body_size);
    MbPayloadFault fault;
    g_autoptr(MbEvent) event = mb_payload_parse(header, header, body, body_size, &fault);
    if (!event)
        return 0;
    g_assert_true(g_str_is_ascii(event->name) && g_str_is_ascii(event->delivery));
    g_assert_true(event->pull >= 0 && event->installation >= 0);
    g_assert_true(!event->repository || mb_location_is_name(event->repository));
    check_branch(event->branch);
    check_branch(event->base);
    check_repositories(event->added);
    check_repositories(event->removed);
    return 0;
}
