/* Reads from a clone's settings which remote it belongs to. libgit2's own calls for that leak in version 1.5. */
#include "bot/git/private.h"

#include "rules/location.h"
#include "rules/pattern.h"

typedef struct {
    GHashTable *urls;      /* by the remote's name */
    GHashTable *push_urls; /* likewise */
    GHashTable *rewrites;  /* url.BASE.insteadOf: the prefix to its BASE */
} Settings;

/* Returns the middle of the key SECTION.MIDDLE.NAME, or NULL for another key. */
static char *middle_of(const char *key, const char *section, const char *name)
{
    size_t ends = strlen(section) + strlen(name);
    if (!g_str_has_prefix(key, section) || !g_str_has_suffix(key, name) || strlen(key) <= ends)
        return NULL;
    return g_strndup(key + strlen(section), strlen(key) - ends);
}

static int note_setting(const git_config_entry *entry, void *data)
{
    Settings *settings = data;
    g_autofree char *fetches = middle_of(entry->name, "remote.", ".url");
    g_autofree char *pushes = middle_of(entry->name, "remote.", ".pushurl");
    g_autofree char *base = middle_of(entry->name, "url.", ".insteadof");
    if (!entry->value)
        return 0;
    if (fetches && !g_hash_table_contains(settings->urls, fetches))
        g_hash_table_insert(settings->urls, g_steal_pointer(&fetches), g_strdup(entry->value));
    else if (pushes)
        g_hash_table_insert(settings->push_urls, g_steal_pointer(&pushes), g_strdup(entry->value));
    else if (base)
        g_hash_table_insert(settings->rewrites, g_strdup(entry->value), g_steal_pointer(&base));
    return 0;
}

/* As in git, the longest prefix wins. */
static char *rewrite(GHashTable *rewrites, const char *url)
{
    for (size_t length = strlen(url); length > 0; length--) {
        g_autofree char *prefix = g_strndup(url, length);
        const char *base = g_hash_table_lookup(rewrites, prefix);
        if (base)
            return g_strconcat(base, url + length, NULL);
    }
    return g_strdup(url);
}

/* Fetching over HTTPS and pushing over SSH is usual, so only OWNER/NAME is compared. */
static bool is_same_repository(const char *one, const char *other)
{
    static MbPattern *name;
    mb_pattern_builtin(&name, "^.*[:/]([^:/]+/[^:/]+?)(?:\\.git)?/*$", MB_PATTERN_SEARCH);
    g_autofree char *first = mb_pattern_replace(name, one, "$1");
    g_autofree char *second = mb_pattern_replace(name, other, "$1");
    return g_str_equal(first, second);
}

bool mb_repo_find_remote(MbRepo *repo, char **name, char **url, GError **error)
{
    g_autoptr(GHashTable) urls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) push_urls = g_hash_table_new_similar(urls);
    g_autoptr(GHashTable) rewrites = g_hash_table_new_similar(urls);
    Settings settings = { urls, push_urls, rewrites };
    g_autoptr(git_config) config = NULL;
    if (git_repository_config(&config, repo->git) < 0 || git_config_foreach(config, note_setting, &settings) < 0)
        return mb_fail_git(error, "cannot list the remotes");
    g_autoptr(GList) names = g_hash_table_get_keys(urls);
    if (!names) {
        *name = *url = NULL;
        return true;
    }

    const char *chosen = names->next ? "origin" : names->data;
    const char *fetch_url = g_hash_table_lookup(urls, chosen);
    const char *push_url = g_hash_table_lookup(push_urls, chosen);
    if (!fetch_url)
        return mb_fail(error, MB_ERROR_CONFIG, "there are several remotes and no 'origin'; name one with --repo");
    if (push_url && !is_same_repository(fetch_url, push_url))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "the remote '%s' pushes elsewhere than it fetches; name the repository to work on with --repo",
                       chosen);

    const char *work_tree = git_repository_workdir(repo->git);
    g_autofree char *rewritten = rewrite(rewrites, fetch_url);
    *name = g_strdup(chosen);
    *url = mb_location_absolute(rewritten, work_tree ? work_tree : mb_repo_get_path(repo));
    return true;
}
