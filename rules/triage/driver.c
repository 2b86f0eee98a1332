/* Reads the warning about a driver that is older than ptxas. */
#include "rules/triage/driver.h"

#include "rules/compat/cuda.h"

/* Returns what follows the dotted number at @text, or NULL if there is none. */
static const char *take_version(const char *text, char *version, size_t size)
{
    if (!text || !g_ascii_isdigit(*text))
        return NULL;
    const char *end = mb_after_digits(text);
    while (*end == '.' && g_ascii_isdigit(end[1]))
        end = mb_after_digits(end + 1);
    mb_copy_text(version, size, text, (size_t)(end - text));
    return end;
}

void mb_driver_warning_finish(MbDriverWarning *warning)
{
    if (!warning->is_collecting)
        return;
    warning->is_collecting = false;
    warning->text[warning->length] = '\0';
    char cuda[sizeof warning->cuda];
    const char *rest = mb_after(strstr(warning->text, "driver'sCUDAversionis"), "driver'sCUDAversionis");
    rest = mb_after(take_version(rest, cuda, sizeof cuda), "whichisolderthanthe");
    const char *older = mb_after(rest, "ptxasCUDAversion");
    if (!older && !(older = mb_after(rest, "PTXcompilerversion")))
        return;
    g_strlcpy(warning->cuda, cuda, sizeof warning->cuda);
    take_version(older + (*older == '('), warning->ptxas, sizeof warning->ptxas);
}

void mb_driver_warning_read(MbDriverWarning *warning, const MbRunLine *line, unsigned phrases)
{
    const char *at = line->text;
    if (phrases & MB_PHRASE_DRIVER) {
        take_version(mb_after(strstr(at, "Driver Version: "), "Driver Version: "), warning->installed,
                     sizeof warning->installed);
        const char *start = strstr(at, "The NVIDIA");
        if (start || (start = strstr(at, "driver's"))) {
            mb_driver_warning_finish(warning);
            if (!*warning->cuda)
                mb_copy_text(warning->line, sizeof warning->line, start, strlen(start));
            warning->is_collecting = !*warning->cuda;
            warning->length = 0;
            at = start;
        }
    }
    for (; warning->is_collecting && *at; at++) {
        if (*at != ' ')
            warning->text[warning->length++] = *at;
        if (warning->length == sizeof warning->text - 1)
            mb_driver_warning_finish(warning);
    }
}

char *mb_driver_warning_choose_rule(const MbDriverWarning *warning)
{
    char *end = NULL;
    guint64 major = g_ascii_strtoull(warning->cuda, &end, 10);
    guint64 minor = *end == '.' ? g_ascii_strtoull(end + 1, NULL, 10) : G_MAXUINT64;
    const char *oldest = MAX(major, minor) < G_MAXINT ? mb_cuda_get_oldest_driver((int)major, (int)minor) : NULL;
    if (!oldest)
        return NULL;
    g_autofree char *wanted = mb_cuda_requirement_for_driver(oldest, NULL);
    g_autofree char *shown = mb_cuda_requirement_for_driver(warning->installed, NULL);
    return g_strdup(g_strcmp0(wanted, shown) == 0 ? warning->installed : oldest);
}
