/* Settings and secrets from the environment. */
#include "bot/sys/environment.h"

#include <string.h>

#include "bot/sys/files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SECRET_SIZE_LIMIT = 16 * 1024
};

const char *mb_environment_get(const char *name, const char *fallback)
{
    const char *value = g_getenv(name);
    return value && *value ? value : fallback;
}

bool mb_environment_read_token(char **token, GError **error)
{
    const char *file = mb_environment_get("MERGEBOT_TOKEN_FILE", NULL);
    g_autoptr(GBytes) content = NULL;
    if (file && !(content = mb_files_read(file, SECRET_SIZE_LIMIT, error)))
        return false;
    const char *text = content ? g_bytes_get_data(content, NULL)
                               : mb_environment_get("GH_TOKEN", mb_environment_get("GITHUB_TOKEN", NULL));
    if (!text) {
        *token = NULL;
        return true;
    }

    g_autofree char *word = g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    const char *end = g_strstrip(word);
    while (g_ascii_isgraph(*end))
        end++;
    if (*end || end == word)
        return mb_fail(error, MB_ERROR_CONFIG, "the token in %s is not one word of ASCII; put the token alone there",
                       file ? file : "GH_TOKEN or GITHUB_TOKEN");
    *token = g_steal_pointer(&word);
    return true;
}
