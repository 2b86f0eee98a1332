/* Install lines in the YAML files of CI services. A script may stand under any key, as the input of an action. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/install.h"
#include "rules/manifests/yaml_scan.h"
#include "rules/pattern.h"

static bool claims(const char *path)
{
    static MbPattern *name;
    return mb_pattern_search(&name,
                             "(^|/)(\\.(github|gitea|forgejo)/workflows/[^/]+|action|\\.gitlab-ci|\\.circleci/config|"
                             "\\.travis|\\.?azure-pipelines[^/]*|\\.?readthedocs)\\.ya?ml$",
                             path);
}

static bool is_prose(const MbScalar *scalar)
{
    static MbPattern *key;
    return mb_pattern_search(&key, "(?i)[/_-](name|displayName|description|title|body|message|if)$", scalar->keys);
}

/* Whether YAML turns the line break at @at into a space. It keeps those next to an empty line and, in a folded block,
 * those next to a line that is indented further. */
static bool folds(const MbScalar *scalar, const char *text, size_t line, size_t at)
{
    if (scalar->style == '|')
        return false;
    size_t next_indent = strspn(text + at + 1, " ");
    if (strchr("\r\n", text[at + 1 + next_indent]))
        return false;
    if (scalar->style != '>')
        return true;
    size_t indent = strspn(text + scalar->start, " ");
    return strspn(text + line, " ") <= indent && next_indent <= indent;
}

/* Adds what the escape at @at stands for, and returns the place of its last byte. */
static size_t add_escape(MbShellText *script, const char *text, size_t at)
{
    char c = text[at + 1];
    if (c == '\r' || c == '\n')
        return at + strspn(text + at + 1, " \t\r\n");
    mb_shell_text_add(script, (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c), at + 1);
    return at + 1;
}

static MbShellText *decode(const MbScalar *scalar, const char *text)
{
    /* Double quotes come first, since a runner may use cmd.exe. In a plain scalar of a flow list, quotes would not keep
     * a comma from ending it. */
    const char *quotes = scalar->style == '"' ? "'" : scalar->style == '\'' ? "\"" : scalar->in_flow ? "" : "\"'";
    MbShellText *script = mb_shell_text_new(quotes);
    for (size_t at = scalar->start, line = at; at < scalar->end; at++) {
        if (text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n')) {
            mb_shell_text_add(script, folds(scalar, text, line, at) ? ' ' : '\n', at);
            line = at + 1;
        } else if (scalar->style == '"' && text[at] == '\\') {
            at = add_escape(script, text, at);
        } else {
            mb_shell_text_copy(script, text, at, at + 1);
            at += scalar->style == '\'' && text[at] == '\'';
        }
    }
    return script;
}

static bool read_workflow(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies, GError **error)
{
    if (!mb_install_is_mentioned(text))
        return true;
    g_autoptr(GArray) scalars = mb_yaml_scan(text, error);
    for (unsigned i = 0; scalars && i < scalars->len; i++) {
        const MbScalar *scalar = &g_array_index(scalars, MbScalar, i);
        g_autoptr(MbShellText) script = decode(scalar, text);
        if (mb_install_is_mentioned(script->text->str) && !is_prose(scalar))
            mb_install_read(script, dependencies);
    }
    return scalars != NULL;
}

const MbFormat mb_format_workflow = { "workflow", claims, read_workflow };
