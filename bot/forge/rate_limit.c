/* Recognises a forge's rate limits and sits them out. */
#include "bot/forge/rate_limit.h"

#include "bot/forge/forge.h"
#include "bot/sys/log.h"
#include "bot/sys/pause.h"

enum {
    UNSTATED_WAIT = 60, /* what GitHub asks for when its headers name no time */
    LONGEST_WAIT_S = 120,
    LONGEST_TOTAL_S = 180,
    MOST_WAITS = 5,
};

void mb_rate_limit_set_patience(int seconds)
{
    mb_pause_set_patience(seconds);
}

bool mb_rate_limit_is_hit(const MbReply *reply)
{
    /* GraphQL reports its limit with status 200. */
    const char *type = mb_json_get_text(json_array_get(json_object_get(reply->json, "errors"), 0), "type");
    if (reply->status == MB_REPLY_TOO_MANY || (type && g_str_has_prefix(type, "RATE_LIMIT")))
        return true;
    return reply->status == MB_REPLY_FORBIDDEN &&
           (mb_http_get_header(reply->http, "retry-after") || mb_reply_says(reply, "rate limit") ||
            g_strcmp0(mb_http_get_header(reply->http, "x-ratelimit-remaining"), "0") == 0);
}

static gint64 now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

static gint64 header_number(const MbHttpReply *http, const char *name)
{
    const char *text = mb_http_get_header(http, name);
    gint64 number = -1;
    if (text)
        g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &number, NULL);
    return number;
}

/* Returns the seconds that the headers ask for, or -1. Times count by the server's clock, which may not be ours. */
static gint64 stated_wait(const MbHttpReply *http)
{
    gint64 seconds = header_number(http, "retry-after");
    if (seconds >= 0)
        return seconds;
    gint64 until = mb_http_header_time(http, "retry-after");
    if (until < 0 && header_number(http, "x-ratelimit-remaining") == 0)
        until = header_number(http, "x-ratelimit-reset");
    if (until < 0)
        return -1;
    gint64 date = mb_http_header_time(http, "date");
    return CLAMP(until - (date >= 0 ? date : now()), 1, G_MAXUINT32);
}

bool mb_rate_limit_wait(const MbReply *reply, MbRateLimitWaits *waits, GError **error)
{
    gint64 stated = stated_wait(reply->http);
    gint64 seconds = stated >= 0 ? stated : UNSTATED_WAIT << waits->times;
    waits->times++;
    waits->seconds += seconds;
    if (seconds > LONGEST_WAIT_S || waits->seconds > LONGEST_TOTAL_S || waits->times > MOST_WAITS ||
        !mb_pause_is_bearable(seconds)) {
        g_autoptr(GDateTime) end = g_date_time_new_from_unix_utc(now() + seconds);
        g_autofree char *until = g_date_time_format(end, "%F %T UTC");
        return mb_fail_rate_limit(error, g_date_time_to_unix(end),
                                  "the forge's rate limit holds until %s; run again after that", until);
    }
    mb_log(MB_LOG_INFO, "the forge's rate limit is reached; waiting %" G_GINT64_FORMAT " s", seconds);
    if (stated >= 0)
        g_usleep((gulong)seconds * G_USEC_PER_SEC);
    else
        mb_pause((double)seconds);
    return true;
}
