/* Weighs the evidence for one mention. In doubt it stays: a wrong line costs more than one that is listed. */
#include "rules/release/verdict.h"

#include <string.h>

#include "rules/chain/declared.h"
#include "rules/pattern.h"
#include "rules/release/context.h"
#include "rules/resolve/versions.h"

enum {
    TRIAL_LIMIT = 50,
    LOCK_WINDOW = 200,
};

#define WHY_KEPT "the previous bump did not change it"
#define WHY_UNKNOWN "nothing shows that it is this project's version"

/* The declaration is the one mention without which the file declares something else. */
static size_t find_declaration(const MbBumpPlan *plan, const char *path, const char *text, const GPtrArray *mentions)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *declared = mb_declared_version(name, text);
    unsigned trials = 0;
    for (guint i = 0; declared && i < mentions->len && trials < TRIAL_LIMIT; i++) {
        const MbMention *mention = mentions->pdata[i];
        if (!g_str_has_prefix(text + mention->start, declared) ||
            !mb_number_covers(mention->token->number, mb_number_parse(plan->from, ".")))
            continue;
        trials++;
        g_autofree char *trial = g_strdup(text);
        trial[mention->start] = text[mention->start] == '9' ? '8' : '9';
        g_autofree char *other = mb_declared_version(name, trial);
        if (g_strcmp0(other, declared) != 0)
            return mention->start;
    }
    return SIZE_MAX;
}

MbBumpFile mb_bump_file_read(const MbBumpPlan *plan, const char *path, const char *text, const GPtrArray *mentions)
{
    return (MbBumpFile){
        plan, path, text, mb_own_classify(path), mb_own_is_lock(path), find_declaration(plan, path, text, mentions)
    };
}

static bool is_calendar(const MbBumpPlan *plan)
{
    return mb_version_is_calendar((MbVersionEnd){ "", .version = plan->from });
}

/* 1.4.0-SNAPSHOT is no chance likeness. */
static bool is_in_the_making(const MbBumpFile *file, const MbMention *mention)
{
    return mb_token_has_qualifier(file->plan->from) && g_str_has_prefix(file->text + mention->start, file->plan->from);
}

static bool is_distinctive(const MbBumpFile *file, const MbMention *mention)
{
    return is_in_the_making(file, mention) || is_calendar(file->plan);
}

static const char *rule_out(const MbBumpFile *file, const MbMention *mention)
{
    if (file->place == MB_PLACE_RECORD)
        return "the file records past releases";
    if (mb_context_has_checksum(file->text, mention))
        return "a checksum goes with it";
    return mb_token_is_dated(mention->token) ? "it says when something happened" : NULL;
}

/* Lock files are their tools' to write, but these record the project's own version and are stale without it. */
static const char *judge_in_lock(const MbBumpFile *file, const MbMention *mention)
{
    static MbPattern *known;
    static MbPattern *fetched;
    g_autofree char *after = g_strndup(file->text + mention->start, LOCK_WINDOW);
    bool is_own = file->place != MB_PLACE_FOREIGN && g_hash_table_contains(file->plan->names, mention->subject) &&
                  mb_pattern_search(&known, "(?:^|/)(?:package-lock\\.json|Cargo\\.lock|uv\\.lock)$", file->path) &&
                  !mb_pattern_search(
                      &fetched, "^.*\\n.*(?:registry|resolved|integrity|git\\+|git =)|^.*(?:\\.whl|\\.t?gz)", after);
    return is_own ? NULL : "it is in a lock file";
}

/* acme.py, acme/__init__.py or acme/VERSION */
static bool is_named_after_project(const MbBumpFile *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    g_autofree char *parent = g_path_get_basename(folder);
    g_autofree char *stem = g_path_get_basename(file->path);
    stem[strcspn(stem, ".")] = '\0';
    g_autofree char *parent_name = mb_name_fold(parent);
    g_autofree char *stem_name = mb_name_fold(stem);
    bool is_entry = g_str_equal(stem, "__init__") || g_ascii_strcasecmp(stem, "version") == 0;
    return mb_own_match(file->plan->names, is_entry ? parent_name : stem_name) == MB_NAME_PACKAGE;
}

/* A chart or a recipe may package someone else's software; its `name` tells. */
static bool packages_another(const MbBumpFile *file)
{
    static MbPattern *recipe;
    static MbPattern *named;
    if (!mb_pattern_search(&recipe, "/(?:Chart|meta|recipe)\\.yaml$", file->path))
        return false;
    mb_pattern_builtin(&named, "(?m)^(?:package:\\s+|\\{% set )?name *[:=] *[\"']?(?<name>\\w[\\w.-]*)",
                       MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(named, file->text, NULL);
    g_autofree char *name = match ? mb_match_group(match, "name") : NULL;
    g_autofree char *folded = name ? mb_name_fold(name) : NULL;
    return folded && mb_own_match(file->plan->names, folded) == MB_NAME_OTHER;
}

static bool is_about_project(const MbBumpFile *file)
{
    static MbPattern *about;
    return mb_pattern_search(&about,
                             "(?i)(?:^|/)(?:_*(?:version|about)_*\\.(?!tf$)\\w+|__init__\\.py|conf\\.py|CITATION\\.cff|"
                             "Chart\\.yaml|(?:meta|recipe)\\.yaml|[^/]+\\.gemspec|\\.bumpversion\\.\\w+|setup\\.cfg)$",
                             file->path) &&
           !packages_another(file);
}

/* `__version__ = "1.4.0"`, or a bare `version` in a file that is about the project itself. */
static bool describes_itself(const MbBumpFile *file, const MbMention *mention)
{
    static MbPattern *assignment;
    bool is_nameless = !*mention->subject || g_hash_table_contains(file->plan->names, mention->subject);
    return is_about_project(file) &&
           (is_nameless || !mb_token_is_nameless(mention->token) ||
            g_str_has_prefix(mention->token->lead, "VERSION")) &&
           mb_pattern_search(
               &assignment,
               "(?i)^(?:[\\w#{%]+ )*(?:current_|app|spec\\.|s\\.)?(?:version|release)(?:: *[\\w&]+)? *[=:]? *[\"']?v?$",
               mention->token->lead);
}

/* Whether the name and the operator before it say that this is the project, at this very version. */
static bool is_named_own(const MbBumpFile *file, const MbMention *mention)
{
    static MbPattern *pin;
    static MbPattern *floor;
    static MbPattern *requirements;
    static MbPattern *comparison;
    const MbToken *token = mention->token;
    switch (mb_own_match(file->plan->names, mention->subject)) {
    case MB_NAME_OTHER:
        return false;
    case MB_NAME_VARIABLE:
        return (file->place == MB_PLACE_OWN || !g_str_equal(mention->subject, "version")) &&
               (g_str_equal(token->link, ">") || !mb_pattern_search(&comparison, "[<>!]|==", token->link));
    case MB_NAME_PACKAGE:
        break;
    }
    if (mb_token_is_nameless(token))
        return strpbrk(token->link, "=:>") && !g_str_equal(token->key, "from");
    return mb_pattern_search(&pin, "^[\"']?\\s*(?:={1,3}|~=|[-@:/])\\s*[\"']?[=^~]?$", token->link) ||
           (mb_pattern_search(&floor, "^[\"':\\s]*>=$", token->link) &&
            mb_pattern_search(&requirements, "\\.(?:toml|cfg|json|ya?ml|txt)$", file->path));
}

/* Many things are at 1.4.0, so such a number takes more evidence than 25.12 does. */
static bool may_be_chance(const MbBumpFile *file, const MbMention *mention)
{
    const MbToken *token = mention->token;
    const bool is_manifest = mb_own_is_manifest(file->path);
    if (file->place == MB_PLACE_ASIDE && !is_manifest && !strstr(file->path, "requirements"))
        return true;
    if (mb_own_is_common(mention->subject) && (!is_manifest || strchr(mention->subject, '-')))
        return true;
    if (g_str_equal(token->link, "-")) /* as likely a heading, a table's row or a post's address */
        return !mb_context_names_archive(file->text, mention);
    if (mb_own_match(file->plan->names, mention->subject) != MB_NAME_OTHER && !g_str_equal(mention->subject, "version"))
        return false;
    /* Nothing names the project. Formats and protocols have two numbers, and copied modules a __version__ too. */
    if (token->number.count < mb_number_parse(file->plan->from, ".").count && !g_str_has_suffix(file->path, "conf.py"))
        return true;
    if (g_str_has_suffix(file->path, "__init__.py") && !g_str_equal(mention->subject, "version"))
        return !is_named_after_project(file);
    return !is_about_project(file) && !is_named_after_project(file) && !is_manifest;
}

static bool may_be_copy(const MbBumpFile *file, const MbMention *mention)
{
    return mb_own_may_be_copy(file->path) && !is_in_the_making(file, mention) && !is_named_after_project(file) &&
           !g_hash_table_contains(file->plan->names, mention->subject);
}

static const char *judge_without_history(const MbBumpFile *file, const MbMention *mention)
{
    if (file->place == MB_PLACE_FOREIGN)
        return "the file is vendored, or test data";
    if (mention->start == file->declaration && may_be_copy(file, mention))
        return "it may be the version of a library that was copied in";
    if (mention->start == file->declaration)
        return file->place == MB_PLACE_OWN || is_distinctive(file, mention)
                   ? NULL
                   : "it is the version of a test or an example";
    if (!is_distinctive(file, mention) && may_be_chance(file, mention))
        return WHY_UNKNOWN;
    if (is_named_own(file, mention) || (file->place == MB_PLACE_OWN && describes_itself(file, mention)))
        return NULL;
    return !*mention->subject && is_in_the_making(file, mention) ? NULL : WHY_UNKNOWN;
}

/* A module that the last bump overlooked is still one of the project's. */
static bool is_beyond_doubt(const MbBumpFile *file, const MbMention *mention)
{
    if (file->place == MB_PLACE_FOREIGN || !is_distinctive(file, mention))
        return false;
    if (g_str_has_suffix(file->path, "pom.xml") && is_in_the_making(file, mention) &&
        g_hash_table_contains(file->plan->names, mention->subject))
        return true;
    return file->place == MB_PLACE_OWN && ((mention->start == file->declaration && !may_be_copy(file, mention)) ||
                                           g_str_equal(mention->subject, "version") || describes_itself(file, mention));
}

/* `acme==` pins a package; `the` or a bare `version` could stand before any number. */
static bool has_telling_name(const MbMention *mention)
{
    return *mention->subject && *mention->token->link;
}

const char *mb_verdict_on_version(const MbBumpFile *file, const MbMention *mention, bool is_exact)
{
    const MbBumpPlan *plan = file->plan;
    if (mention->start == file->declaration && is_exact && !strchr(file->path, '/'))
        return NULL;
    const char *why = rule_out(file, mention);
    if (why)
        return why;
    if (file->is_lock)
        return is_exact ? judge_in_lock(file, mention) : "it is in a lock file";
    if (is_exact && is_beyond_doubt(file, mention))
        return NULL;

    /* A dependency may have gone from 1.3.2 to 1.4.1 in the commit that opened 1.4. */
    if (!is_exact && !is_calendar(plan) && mention->token->number.count > 2 && mention->token->number.parts[2] > 0 &&
        has_telling_name(mention) && mb_own_match(plan->names, mention->subject) == MB_NAME_OTHER)
        return WHY_UNKNOWN;

    for (MbScope scope = MB_SCOPE_LINE; scope <= MB_SCOPE_FILE; scope++) {
        const MbLesson lesson = mb_lessons_ask(plan->lessons, scope, file->path, mention);
        if (lesson.kept || (lesson.unrelated && !(lesson.stepped && is_distinctive(file, mention))))
            return WHY_KEPT;
        /* Only a bump of this very line outweighs its words. */
        if (!lesson.stepped && scope == MB_SCOPE_LINE && mb_context_looks_back(file->text, mention))
            return "it speaks of that one release";
        if (lesson.stepped && (scope == MB_SCOPE_LINE || has_telling_name(mention)))
            return NULL;
    }
    if (!is_exact)
        return "it is another release of that line";
    const MbLesson elsewhere = mb_lessons_ask(plan->lessons, MB_SCOPE_TREE, file->path, mention);
    if (elsewhere.stepped && has_telling_name(mention) && file->place != MB_PLACE_FOREIGN &&
        (is_distinctive(file, mention) || (!elsewhere.unrelated && !mb_token_is_nameless(mention->token))))
        return NULL;
    return judge_without_history(file, mention);
}

const char *mb_verdict_on_ref(const MbBumpFile *file, const MbMention *mention, const char *subject)
{
    static MbPattern *names_branch;
    const char *why = file->is_lock ? "it is in a lock file" : rule_out(file, mention);
    if (why)
        return why;
    const bool is_numbered = mention->token->kind == MB_TOKEN_NUMBER;
    const char *slash = subject ? strrchr(subject, '/') : NULL;
    /* What one repository's refs did says what its other refs do; a variable or a word says nothing of the next. */
    const MbScope widest = slash && !is_numbered ? MB_SCOPE_TREE : MB_SCOPE_LINE;
    for (MbScope scope = MB_SCOPE_LINE; scope <= widest; scope++) {
        const MbLesson lesson = mb_lessons_ask(file->plan->lessons, scope, file->path, mention);
        if (lesson.kept || lesson.unrelated)
            return is_numbered ? WHY_KEPT : "the previous version branch did not change it";
        if (lesson.stepped)
            return NULL;
    }
    if (file->place == MB_PLACE_FOREIGN)
        return "the file is vendored, or test data";
    bool is_own = false;
    if (slash)
        is_own = mb_own_match(file->plan->names, slash + 1) == MB_NAME_PACKAGE &&
                 (is_numbered || g_str_has_prefix(file->path, ".git"));
    else if (subject && !*subject)
        is_own = mb_pattern_search(&names_branch, "(?i)branch(?:\\.txt)?$", file->path);
    /* Projects that share a calendar open their branches together. */
    if (is_own || (is_numbered && subject && *subject && is_calendar(file->plan)))
        return NULL;
    return "nothing shows that it follows this project's branch";
}

const char *mb_verdict_on_companion(const MbBumpFile *file, const MbMention *mention)
{
    const char *why = file->is_lock ? "it is in a lock file" : rule_out(file, mention);
    if (why)
        return why;
    if (file->place == MB_PLACE_FOREIGN)
        return "the file is vendored, or test data";
    /* One step may have been an upgrade that came in the same commit. */
    return mb_lessons_count_companion_steps(file->plan->lessons, mention) > 1
               ? NULL
               : "it rose with the previous bump, but not with the one before";
}
