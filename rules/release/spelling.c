/* Writes a number in the style of another version. */
#include "rules/release/spelling.h"

#include <string.h>

#include "rules/resolve/tokens.h"

#define DIGITS "0123456789"

enum {
    LEAST_YEAR = 17,
    LAST_YEAR = 99,
    MONTHS = 12,
};

const char *mb_version_get_suffix(const char *version)
{
    const char *at = version + strcspn(version, DIGITS);
    while (g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1])))
        at++;
    return at;
}

bool mb_version_shows_padding(const char *version)
{
    uint32_t minor = mb_number_parse(version, ".").parts[1];
    return minor > 0 && minor < 10;
}

char *mb_version_respell_padded(const char *like, MbNumber number, bool padded)
{
    const char *at = like + strcspn(like, DIGITS);
    const char *suffix = mb_version_get_suffix(like);
    if (mb_version_shows_padding(at))
        padded = mb_token_is_padded(at);
    while (number.count > 0 && (number.parts[number.count - 1] == 0 || number.parts[number.count - 1] >= MB_PART_ANY))
        number.count--;

    GString *text = g_string_new_len(like, at - like);
    for (unsigned i = 0; at < suffix || i < number.count; i++) {
        at += at < suffix && *at == '.';
        int digits = at < suffix ? (int)strspn(at, DIGITS) : 0;
        int width = digits > 0 && *at == '0' ? digits : 1;
        g_string_append_printf(text, "%s%0*u", i > 0 ? "." : "", i == 1 && padded ? 2 : width,
                               i < number.count ? number.parts[i] : 0);
        at += digits;
    }
    return g_string_free(g_string_append(text, suffix), false);
}

char *mb_version_respell(const char *like, MbNumber number)
{
    const MbNumber old = mb_number_parse(like + strcspn(like, DIGITS), ".");
    bool is_month = old.parts[0] >= LEAST_YEAR && old.parts[0] <= LAST_YEAR && old.parts[1] >= 10 &&
                    old.parts[1] <= MONTHS && number.parts[1] > 0;
    return mb_version_respell_padded(like, number, is_month && !g_str_has_prefix(mb_version_get_suffix(like), ".*"));
}
