/* Install lines in a Dockerfile's RUN instructions. */
#include <string.h>

#include "rules/manifests/format.h"
#include "rules/manifests/here_document.h"
#include "rules/manifests/install.h"
#include "rules/pattern.h"

static bool claims(const char *path)
{
    static MbPattern *name, *other;
    return mb_pattern_search(&name, "(?i)(^|[/._-])(docker|container)file([._-][^/]*)?$", path) &&
           !mb_pattern_search(&other, "\\.(md|rst|txt|py|go|[ch]|[jt]s|sh|ya?ml|dockerignore)$", path);
}

static size_t next_line(const char *text, size_t at)
{
    at += strcspn(text + at, "\n");
    return text[at] ? at + 1 : at;
}

/* Joins the lines of the instruction at @at as Docker does, without comments and empty lines. Returns its end. */
static size_t join_lines(const char *text, size_t at, char escape, MbShellText *instruction)
{
    while (text[at]) {
        size_t start = at, end = at = next_line(text, at);
        while (end > start && g_ascii_isspace(text[end - 1]))
            end--;
        if (end == start || text[start + strspn(text + start, " \t")] == '#')
            continue;
        bool continues = text[end - 1] == escape;
        mb_shell_text_copy(instruction, text, start, end - continues);
        if (!continues)
            break;
    }
    return at;
}

/* Adds the here-document that follows at @at, if the instruction opens one. Returns its end. */
static size_t add_here_document(MbHereDocuments *documents, const char *text, size_t at, MbShellText *instruction)
{
    static MbPattern *cache;
    const MbPattern *opener = mb_pattern_builtin(&cache, "\\s<<-?[\"']?(?<word>[A-Za-z_][\\w.-]*)", MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(opener, instruction->text->str, NULL);
    if (!match)
        return at;
    g_autofree char *delimiter = mb_match_group(match, "word");
    const char *end = mb_here_documents_find_end(documents, text + at, delimiter);
    if (!end)
        return at;
    mb_shell_text_copy(instruction, text, at - 1, (size_t)(end - text));
    return (size_t)(end - text);
}

/* Without its brackets and commas, the JSON form reads as a command whose words are all quoted. */
static void blank_json_punctuation(char *array)
{
    bool in_string = false;
    for (char *c = array; *c; c++) {
        if (in_string && c[0] == '\\' && c[1])
            c++;
        else if (*c == '"')
            in_string = !in_string;
        else if (!in_string && strchr("[,]", *c))
            *c = ' ';
    }
}

static void read_instruction(MbShellText *instruction, GPtrArray *dependencies)
{
    static MbPattern *cache, *json;
    const MbPattern *run =
        mb_pattern_builtin(&cache, "(?i)^(?<head>\\s*(ONBUILD\\s+)?RUN\\s+(--\\S+\\s+)*)", MB_PATTERN_SEARCH);
    char *command = instruction->text->str;
    g_autoptr(MbMatch) match = mb_pattern_match(run, command, NULL);
    if (!match)
        return;
    g_autofree char *head = mb_match_group(match, "head");
    memset(command, ' ', strlen(head));
    if (mb_pattern_search(&json, "^\\s*\\[\\s*\".*\"\\s*\\]$", command))
        blank_json_punctuation(command);
    mb_install_read(instruction, dependencies);
}

static bool read_dockerfile(G_GNUC_UNUSED const char *path, const char *text, GPtrArray *dependencies,
                            G_GNUC_UNUSED GError **error)
{
    static MbPattern *directive;
    size_t at = mb_format_bom_length(text);
    /* Images for Windows choose the backtick, and cmd.exe knows only double quotes. */
    bool windows = mb_pattern_search(&directive, "(?i)^(#.*\\r?\\n)*#\\s*escape\\s*=\\s*`", text + at);
    g_auto(MbHereDocuments) documents = { 0 };
    while (text[at]) {
        g_autoptr(MbShellText) instruction = mb_shell_text_new(windows ? "\"" : "'\"");
        at = join_lines(text, at, windows ? '`' : '\\', instruction);
        at = add_here_document(&documents, text, at, instruction);
        read_instruction(instruction, dependencies);
    }
    return true;
}

const MbFormat mb_format_dockerfile = { "Dockerfile", claims, read_dockerfile };
