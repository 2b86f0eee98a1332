/* The keys of mergebot.yml. */
#include "rules/config.h"

#include <string.h>

#include "rules/compat/rule.h"
#include "rules/release/rewrite.h"
#include "rules/resolve/release_only.h"
#include "rules/schema_values.h"
#include "rules/template.h"

#define DEFAULT_TITLE "[auto-merge] {source} to {target} [skip ci] [bot]"
#define DEFAULT_PULL_LIMIT 5
#define HIGHEST_PULL_LIMIT 1000
#define HIGHEST_COUNT 20
#define DAY_SECONDS (G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND)
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A list typed without brackets, or a wildcard, would otherwise pass for a name that matches no branch. */
static bool check_branch_name(const MbSchemaKey *key, const MbYaml *node, GError **error)
{
    static MbPattern *name;
    mb_pattern_builtin(&name, "(*UTF)\\s*+[^\\x00-\\x20\\x7f\\xa0~^:?*[\\\\]++\\s*+", MB_PATTERN_WHOLE);
    if (!mb_schema_expect_text(key, node, error))
        return false;
    if (mb_pattern_test(name, node->text))
        return true;
    return mb_yaml_fail(node, error, "'%s': '%.60s' is not a branch name; give whole names, and a list as [a, b]",
                        key->path, node->text);
}

static bool check_one_source_of_branches(const MbConfig *config, const MbYaml *node, GError **error)
{
    if (config->branches.pattern && config->branches.list->len > 0)
        return mb_yaml_fail(node, error, "'branches.list' replaces 'branches.pattern'; keep one of them");
    return true;
}

static bool read_pattern(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    MbConfig *config = settings;
    if (!mb_schema_expect_text(key, node, error))
        return false;
    g_autoptr(GError) fault = NULL;
    g_autofree char *source = g_strstrip(g_strdup(node->text));
    config->branches.pattern = mb_pattern_new(source, MB_PATTERN_WHOLE, &fault);
    if (!config->branches.pattern)
        return mb_yaml_fail(node, error, "'%s' is %s", key->path, fault->message);
    if (!mb_pattern_has_group(config->branches.pattern, "version"))
        return mb_yaml_fail(node, error, "'%s' needs a group named version, as in 'branch-(?<version>\\d+\\.\\d+)'",
                            key->path);
    return check_one_source_of_branches(config, node, error);
}

static bool read_branches(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    bool is_list = node->kind == MB_YAML_LIST;
    for (guint i = 0; i < (is_list ? node->values->len : 1); i++) {
        if (!check_branch_name(key, is_list ? node->values->pdata[i] : node, error))
            return false;
    }
    return mb_schema_read_list(key, node, settings, error) && check_one_source_of_branches(settings, node, error);
}

static bool read_last(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (mb_schema_is_none(node) || g_strcmp0(node->text, "") == 0)
        return mb_schema_clear_text(key, settings);
    return check_branch_name(key, node, error) && mb_schema_read_text(key, node, settings, error);
}

static bool read_states(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    MbConfig *config = settings;
    if (node->kind != MB_YAML_MAP)
        return mb_yaml_fail(node, error, "'%s' takes lines such as 'branch-25.04: closed'", key->path);
    for (guint i = 0; i < node->keys->len; i++) {
        const MbYaml *branch = node->keys->pdata[i];
        int state = 0;
        if (!check_branch_name(key, branch, error) || !mb_schema_find_word(key, node->values->pdata[i], &state, error))
            return false;
        g_hash_table_insert(config->branches.states, g_strstrip(g_strdup(branch->text)), GINT_TO_POINTER(state));
    }
    return true;
}

typedef struct {
    MbPattern *pattern;
    MbPathRule rule;
} PathEntry;

static void path_entry_free(void *data)
{
    mb_pattern_free(((PathEntry *)data)->pattern);
    g_free(data);
}

static bool read_paths(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    MbConfig *config = settings;
    if (node->kind != MB_YAML_MAP)
        return mb_yaml_fail(node, error, "'%s' takes lines such as '\"*.lock\": target'", key->path);
    for (guint i = 0; i < node->keys->len; i++) {
        const MbYaml *glob = node->keys->pdata[i];
        g_autoptr(GError) fault = NULL;
        int rule = 0;
        if (!mb_schema_expect_text(key, glob, error) || !mb_schema_find_word(key, node->values->pdata[i], &rule, error))
            return false;
        const PathEntry entry = { mb_pattern_new_glob(glob->text, &fault), (MbPathRule)rule };
        if (!entry.pattern)
            return mb_yaml_fail(glob, error, "'%s': %s", key->path, fault->message);
        g_ptr_array_add(config->forward.paths, g_memdup2(&entry, sizeof entry));
    }
    return true;
}

MbPathRule mb_config_path_rule(const MbConfig *config, const char *path)
{
    for (guint i = config->forward.paths->len; i-- > 0;) {
        const PathEntry *entry = config->forward.paths->pdata[i];
        if (mb_pattern_test(entry->pattern, path))
            return entry->rule;
    }
    return MB_PATH_AUTO;
}

static bool read_aliases(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (node->kind != MB_YAML_MAP)
        return mb_yaml_fail(node, error, "'%s' takes lines such as 'torch: [pytorch, pytorch-cpu]'", key->path);
    for (guint i = 0; i < node->keys->len; i++) {
        const MbYaml *name = node->keys->pdata[i];
        if (!mb_schema_expect_text(key, name, error))
            return false;
        GPtrArray *others = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(MB_SCHEMA_FIELD(GHashTable *, key, settings), g_strdup(name->text), others);
        if (!mb_schema_read_list(&(MbSchemaKey){ .path = key->path }, node->values->pdata[i], &others, error))
            return false;
    }
    return true;
}

static bool read_limit(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_read_number(key, node, settings, 1, HIGHEST_PULL_LIMIT, error);
}

static bool read_count(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return mb_schema_read_number(key, node, settings, 0, HIGHEST_COUNT, error);
}

/* `true` keeps the default title. */
static bool read_dashboard(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    return (node->plain && g_ascii_strcasecmp(node->text, "true") == 0) ||
           mb_schema_read_optional_text(key, node, settings, error);
}

static bool read_tag(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (!mb_schema_read_template(key, node, settings, error))
        return false;
    g_autofree char *name = mb_template_fill(MB_SCHEMA_FIELD(char *, key, settings), WORDS("version", "\1"));
    static MbPattern *tag;
    return mb_pattern_search(
               &tag, "^(?![-/.])(?=.*\1)(?!.*(?:\\.\\.|//|/\\.|@\\{))[^\\x02-\\x20\\x7f~^:?*[\\\\]++(?<![/.])\\z",
               name) ||
           mb_yaml_fail(node, error, "'%s' takes a tag's name with {version} in it, as 'v{version}'", key->path);
}

static void heading_free(void *data)
{
    MbNotesHeading *section = data;
    g_free(section->heading);
    g_ptr_array_unref(section->names);
    g_free(section);
}

static bool read_sections(const MbSchemaKey *key, const MbYaml *node, void *settings, GError **error)
{
    if (node->kind != MB_YAML_MAP)
        return mb_yaml_fail(node, error, "'%s' takes lines such as 'Bug fixes: [bug, fix]'", key->path);
    for (guint i = 0; i < node->keys->len; i++) {
        const MbYaml *heading = node->keys->pdata[i];
        if (!mb_schema_expect_text(key, heading, error))
            return false;
        MbNotesHeading *section = g_new(MbNotesHeading, 1);
        *section = (MbNotesHeading){ g_strstrip(g_strdup(heading->text)), g_ptr_array_new_with_free_func(g_free) };
        g_ptr_array_add(MB_SCHEMA_FIELD(GPtrArray *, key, settings), section);
        if (!mb_schema_read_list(&(MbSchemaKey){ .path = key->path }, node->values->pdata[i], &section->names, error))
            return false;
    }
    return true;
}

static const char *const forward_names[] = { "source", "target", "source_commit", "target_commit", NULL };

/* A key's path is its field's. Words stand in the order of their enum. */
#define KEY(field, read, words)                                                                                        \
    {                                                                                                                  \
#field, read, offsetof(MbConfig, field), words                                                                 \
    }
static const MbSchemaKey keys[] = {
    KEY(branches.pattern, read_pattern, NULL),
    KEY(branches.list, read_branches, NULL),
    KEY(branches.last, read_last, NULL),
    KEY(branches.flow, mb_schema_read_word, WORDS("detect", "chain", "to-last")),
    KEY(branches.skip, read_branches, NULL),
    KEY(branches.states, read_states, WORDS("open", "frozen", "closed")),
    KEY(forward.via, mb_schema_read_word, WORDS("pull-request", "push")),
    KEY(forward.bypass, mb_schema_read_word, WORDS("protected-source", "never", "always")),
    KEY(forward.resolve, mb_schema_read_word, WORDS("certain", "propose", "off")),
    KEY(forward.stale, mb_schema_read_word, WORDS("propose", "off")),
    KEY(forward.preview, mb_schema_read_word, WORDS("inform", "fail", "off")),
    { "forward.remind-after", mb_schema_read_duration, offsetof(MbConfig, forward.remind_after), NULL },
    KEY(forward.paths, read_paths, WORDS("auto", "target", "source", "union", "never")),
    KEY(forward.labels, mb_schema_read_list, NULL),
    KEY(forward.title, mb_schema_read_required_template, forward_names),
    KEY(forward.body, mb_schema_read_optional_template, forward_names),
    KEY(forward.comment, mb_schema_read_optional_template, forward_names),
    KEY(forward.message, mb_schema_read_required_template, forward_names),
    { "forward.release-only.label", mb_schema_read_optional_text, offsetof(MbConfig, forward.release_only.label),
      NULL },
    { "forward.release-only.subject", mb_schema_read_optional_pattern, offsetof(MbConfig, forward.release_only.subject),
      NULL },
    KEY(compat.constraints, mb_schema_read_file_path, NULL),
    KEY(compat.aliases, read_aliases, NULL),
    KEY(compat.ignore, mb_schema_read_globs, NULL),
    KEY(compat.merge, mb_schema_read_word, WORDS("never", "green")),
    KEY(compat.limit, read_limit, NULL),
    KEY(compat.dashboard, read_dashboard, NULL),
    KEY(compat.rules, mb_pin_rules_read, NULL),
    KEY(gate.commands, mb_schema_read_word, WORDS("on", "off")),
    KEY(gate.label, mb_schema_read_optional_text, NULL),
    { "gate.hold-labels", mb_schema_read_new_list, offsetof(MbConfig, gate.hold_labels), NULL },
    KEY(gate.approvals, read_count, NULL),
    KEY(gate.checks, mb_schema_read_list, NULL),
    KEY(gate.method, mb_schema_read_word, WORDS("auto", "merge", "squash", "rebase")),
    KEY(triage.logs, mb_schema_read_word, WORDS("on", "off")),
    KEY(triage.reruns, read_count, NULL),
    KEY(triage.infrastructure, mb_schema_read_patterns, NULL),
    { "revert.sign-off", mb_schema_read_word, offsetof(MbConfig, revert.sign_off), WORDS("auto", "always", "never") },
    KEY(revert.culprit, mb_schema_read_word, WORDS("propose", "revert", "off")),
    KEY(revert.within, mb_schema_read_duration, NULL),
    { "revert.per-day", read_count, offsetof(MbConfig, revert.per_day), NULL },
    KEY(release.detect, mb_schema_read_word, WORDS("on", "off")),
    KEY(release.rewrite, mb_rewrites_read, NULL),
    KEY(release.ignore, mb_schema_read_globs, NULL),
    KEY(release.tag, read_tag, WORDS("version")),
    KEY(release.changelog, mb_schema_read_optional_file_path, NULL),
    { "release.blocker-labels", mb_schema_read_new_list, offsetof(MbConfig, release.blocker_labels), NULL },
    KEY(release.sections, read_sections, NULL),
    { 0 },
};

MbConfig *mb_config_new_default(void)
{
    MbConfig *config = g_new0(MbConfig, 1);
    config->branches.list = g_ptr_array_new_with_free_func(g_free);
    config->branches.skip = g_ptr_array_new_with_free_func(g_free);
    config->branches.states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    config->forward.paths = g_ptr_array_new_with_free_func(path_entry_free);
    config->forward.labels = g_ptr_array_new_with_free_func(g_free);
    config->forward.remind_after = DAY_SECONDS;
    config->forward.title = g_strdup(DEFAULT_TITLE);
    config->forward.body = g_strdup("Forward merge of {source} into {target}.");
    config->forward.comment = g_strdup("**SUCCESS** - auto-merge");
    config->forward.message = g_strdup(DEFAULT_TITLE);
    config->forward.release_only.subject = mb_pattern_new(MB_RELEASE_SUBJECT, MB_PATTERN_SEARCH, NULL);
    config->compat.aliases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    config->compat.ignore = g_ptr_array_new_with_free_func((GDestroyNotify)mb_pattern_free);
    config->compat.limit = DEFAULT_PULL_LIMIT;
    config->compat.dashboard = g_strdup("Blocked releases");
    config->compat.rules = mb_pin_rules_new();
    config->gate.label = g_strdup("automerge");
    config->gate.hold_labels = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(config->gate.hold_labels, g_strdup("hold"));
    g_ptr_array_add(config->gate.hold_labels, g_strdup("do-not-merge"));
    config->gate.approvals = 1;
    config->gate.checks = g_ptr_array_new_with_free_func(g_free);
    config->triage.reruns = 2;
    config->triage.infrastructure = g_ptr_array_new_with_free_func((GDestroyNotify)mb_pattern_free);
    config->revert.within = DAY_SECONDS;
    config->revert.per_day = 2;
    config->release.rewrite = mb_rewrites_new();
    config->release.ignore = g_ptr_array_new_with_free_func((GDestroyNotify)mb_pattern_free);
    config->release.blocker_labels = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(config->release.blocker_labels, g_strdup("release-blocker"));
    g_ptr_array_add(config->release.blocker_labels, g_strdup("blocker"));
    config->release.sections = g_ptr_array_new_with_free_func(heading_free);
    return config;
}

MbConfig *mb_config_parse(const char *file, GBytes *text, GError **error)
{
    g_autoptr(MbConfig) config = mb_config_new_default();
    config->file = g_strdup(file);
    return mb_schema_read(keys, file, text, MB_CONFIG_SIZE_LIMIT, config, error) ? g_steal_pointer(&config) : NULL;
}

void mb_config_free(MbConfig *config)
{
    if (!config)
        return;
    g_free(config->file);
    mb_pattern_free(config->branches.pattern);
    g_ptr_array_unref(config->branches.list);
    g_free(config->branches.last);
    g_ptr_array_unref(config->branches.skip);
    g_hash_table_unref(config->branches.states);
    g_ptr_array_unref(config->forward.paths);
    g_ptr_array_unref(config->forward.labels);
    g_free(config->forward.title);
    g_free(config->forward.body);
    g_free(config->forward.comment);
    g_free(config->forward.message);
    g_free(config->forward.release_only.label);
    mb_pattern_free(config->forward.release_only.subject);
    g_free(config->compat.constraints);
    g_hash_table_unref(config->compat.aliases);
    g_ptr_array_unref(config->compat.ignore);
    g_free(config->compat.dashboard);
    g_ptr_array_unref(config->compat.rules);
    g_free(config->gate.label);
    g_ptr_array_unref(config->gate.hold_labels);
    g_ptr_array_unref(config->gate.checks);
    g_ptr_array_unref(config->triage.infrastructure);
    g_ptr_array_unref(config->release.rewrite);
    g_ptr_array_unref(config->release.ignore);
    g_free(config->release.tag);
    g_free(config->release.changelog);
    g_ptr_array_unref(config->release.blocker_labels);
    g_ptr_array_unref(config->release.sections);
    g_free(config);
}
