/* Settings and secrets from the environment. */
#include "bot/sys/environment.h"

#include <string.h>

#include "bot/sys/files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SECRET_SIZE_LIMIT = 16 * 1024,
    SHORTEST_TOKEN = 20,
};

const char *mb_environment_get(const char *name, const char *fallback)
{
    const char *value = g_getenv(name);
    return value && *value ? value : fallback;
}

int mb_environment_get_number(const char *name, int least, int most, int fallback)
{
    gint64 number = 0;
    return g_ascii_string_to_signed(mb_environment_get(name, ""), 10, least, most, &number, NULL) ? (int)number
                                                                                                  : fallback;
}

/* A key, a database's address or a token, given where its file's name belongs. */
static bool looks_like_secret(const char *path)
{
    return strchr(path, '\n') || strstr(path, "://") || strstr(path, "password=") ||
           (strlen(path) >= SHORTEST_TOKEN && !strpbrk(path, "./"));
}

char *mb_secret_read(const char *path, GError **error)
{
    if (looks_like_secret(path) && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        mb_fail(error, MB_ERROR_CONFIG,
                "a setting that ends in _FILE names no file, and may hold the secret itself; give the file's path");
        return NULL;
    }
    g_autoptr(GBytes) content = mb_files_read(path, SECRET_SIZE_LIMIT, error);
    if (!content)
        return NULL;
    const char *text = g_bytes_get_data(content, NULL);
    size_t length = strlen(text);
    size_t start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (length > start && strchr("\r\n", text[length - 1]))
        length--;
    if (length > start && strlen(text) == g_bytes_get_size(content))
        return g_strndup(text + start, length - start);
    mb_fail(error, MB_ERROR_CONFIG, "'%s' is empty, or is not UTF-8 text; put the secret alone there", path);
    return NULL;
}

bool mb_environment_read_token(const char *file, char **token, GError **error)
{
    g_autofree char *content = NULL;
    if (file && !(content = mb_secret_read(file, error)))
        return false;
    const char *text = content ? content : mb_environment_get("GH_TOKEN", mb_environment_get("GITHUB_TOKEN", NULL));
    if (!text) {
        *token = NULL;
        return true;
    }

    g_autofree char *word = g_strdup(text);
    const char *end = g_strstrip(word);
    while (g_ascii_isgraph(*end))
        end++;
    if (*end || end == word)
        return mb_fail(error, MB_ERROR_CONFIG, "the token in %s is not one word of ASCII; put the token alone there",
                       file ? file : "GH_TOKEN or GITHUB_TOKEN");
    *token = g_steal_pointer(&word);
    return true;
}
