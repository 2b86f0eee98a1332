/* Fuzzes CODEOWNERS in both dialects. An input's first line is a changed path, and the rest is the file. */
#include "rules/gate/owners.h"
#include "tests/fuzz/fuzz.h"

/* Returns the owners that @path needs, a set to a line. */
static char *list_needs(const char *text, MbOwnersDialect dialect, char *path)
{
    g_autoptr(MbOwners) owners = mb_owners_parse(text, dialect);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, path);
    g_autoptr(GPtrArray) needs = mb_owners_find(owners, paths);

    GString *list = g_string_new(NULL);
    for (guint i = 0; i < needs->len; i++) {
        const MbOwnerNeed *need = needs->pdata[i];
        g_assert_nonnull(need->owners[0]);
        g_autofree char *names = g_strjoinv(" ", need->owners);
        g_string_append_printf(list, "%s\n", names);
    }
    return g_string_free(list, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fuzz_fields(data, size, "\n", 2);
    if (!fields)
        return 0;
    g_autoptr(GString) crlf = g_string_new(fields[1]);
    g_string_replace(crlf, "\n", "\r\n", 0);
    for (MbOwnersDialect dialect = MB_OWNERS_GITHUB; dialect <= MB_OWNERS_GITEA; dialect++) {
        g_autofree char *needs = list_needs(fields[1], dialect, fields[0]);
        g_autofree char *crlf_needs = list_needs(crlf->str, dialect, fields[0]);
        g_assert_cmpstr(crlf_needs, ==, needs);
    }
    return 0;
}
