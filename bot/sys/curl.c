/* The one place that sets up a libcurl handle. */
#include "bot/sys/curl.h"

#include "bot/sys/environment.h"

enum {
    DEFAULT_TIMEOUT_S = 30,
    LONGEST_TIMEOUT_S = 24 * 60 * 60,
};

long mb_network_timeout(void)
{
    return mb_environment_get_number("MERGEBOT_TIMEOUT", 1, LONGEST_TIMEOUT_S, DEFAULT_TIMEOUT_S);
}

static gpointer start_libcurl(G_GNUC_UNUSED gpointer unused)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return NULL;
}

/* The curl program reads these variables, but the library does not. */
static void trust_certificates(CURL *curl)
{
    const char *file = mb_environment_get("GIT_SSL_CAINFO", mb_environment_get("SSL_CERT_FILE", NULL));
    const char *directory = mb_environment_get("SSL_CERT_DIR", NULL);
    if (file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, file);
    if (directory)
        curl_easy_setopt(curl, CURLOPT_CAPATH, directory);
}

CURL *mb_curl_new(void)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_libcurl, NULL);

    CURL *curl = curl_easy_init();
    if (!curl)
        g_error("libcurl cannot start");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "mergebot/" MB_VERSION);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, mb_network_timeout());
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, mb_network_timeout());
    trust_certificates(curl);
    return curl;
}
