/* Install lines in shell scripts. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/install.h"

static bool claims(const char *path)
{
    return g_str_has_suffix(path, ".sh") || g_str_has_suffix(path, ".bash");
}

static bool read_script(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies,
                        G_GNUC_UNUSED GError **error)
{
    if (!mb_install_is_mentioned(text))
        return true;
    g_autoptr(MbShellText) script = mb_shell_text_new("'\"");
    mb_shell_text_copy(script, text, mb_format_bom_length(text), strlen(text));
    mb_install_read(script, dependencies);
    return true;
}

const MbFormat mb_format_script = { "shell script", claims, read_script };
