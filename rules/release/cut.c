/* Which branch a cut makes, from which, and at what versions. */
#include "rules/release/cut.h"

#include "rules/chain/names.h"
#include "rules/release/next.h"
#include "rules/release/spelling.h"

#define TRAILER "Mergebot-Cut: "
#define TITLE_OPENING "Move on to "
#define VERSION_FORM "\\d{1,9}(?:\\.\\d{1,9}){0,3}(?:\\.x|(?<suffix>[-+.]?[A-Za-z][-+.A-Za-z0-9]{0,40}))?"

/* For this long, a cut counts as only just made however much has been committed since. */
#define FRESH_SPAN MB_DAY

typedef struct {
    const MbCutFacts *facts;
    MbCutPlan *plan;
    GPtrArray *examples;
    unsigned depth;  /* how many parts make a line */
    MbNumber wanted; /* unknown if no VERSION was given */
    bool has_suffix; /* VERSION has one of its own, and so is taken as it is written */
} Planner;

MbCutEnds mb_cut_find_ends(const MbChain *chain)
{
    MbLink *const *links = (MbLink *const *)chain->links->pdata;
    unsigned count = chain->links->len;
    MbCutEnds ends = { 0 };
    if (count > 0 && (!mb_number_is_set(links[count - 1]->number) ||
                      (count > 1 && mb_line_depth(links[count - 1]->number) < mb_line_depth(links[count - 2]->number) &&
                       mb_number_covers(links[count - 1]->number, links[count - 2]->number))))
        ends.trunk = links[--count];
    if (count > 0 && mb_number_is_set(links[count - 1]->number))
        ends.newest = links[--count];
    if (ends.newest && count > 0 && mb_number_is_set(links[count - 1]->number))
        ends.previous = links[count - 1];
    return ends;
}

char *mb_cut_trailer(const char *branch, const char *version)
{
    return g_strdup_printf(TRAILER "%s opens %s\n", branch, version);
}

char *mb_cut_title(const MbCutPlan *plan)
{
    return g_strdup_printf(TITLE_OPENING "%s %s %s", plan->to, plan->moves_trunk ? "after the cut of" : "with the new",
                           plan->branch);
}

char *mb_cut_read_record(const char *message, const char *branch)
{
    static const char source[] =
        "(?mJ)^" TRAILER "(?<branch>\\S+) opens (?<version>" VERSION_FORM ")\\r?$"
        "|^" TITLE_OPENING "(?<version>" VERSION_FORM ") (?:after the cut of|with the new) (?<branch>\\S+)";
    static MbPattern *cache;
    const MbPattern *record = mb_pattern_builtin(&cache, source, MB_PATTERN_SEARCH);
    g_autoptr(MbMatch) match = mb_pattern_match(record, message, NULL);
    g_autofree char *named = match ? mb_match_group(match, "branch") : NULL;
    return g_strcmp0(named, branch) == 0 ? mb_match_group(match, "version") : NULL;
}

static MbNumber number_of(const char *version)
{
    return mb_number_parse(version ? version + (g_ascii_tolower(*version) == 'v') : NULL, ".");
}

static bool read_wanted(Planner *self, GError **error)
{
    static MbPattern *cache;
    const char *wanted = self->facts->wanted;
    if (!wanted)
        return true;
    g_autoptr(MbMatch) match =
        mb_pattern_match(mb_pattern_builtin(&cache, "v?" VERSION_FORM, MB_PATTERN_WHOLE), wanted, NULL);
    if (!match)
        return mb_fail(error, MB_ERROR_CONFIG, "'%.80s' is no version; write it like 26.02, 1.3.0 or 1.3.0-SNAPSHOT",
                       wanted);
    g_autofree char *suffix = mb_match_group(match, "suffix");
    self->wanted = number_of(wanted);
    self->has_suffix = suffix != NULL;
    return true;
}

static GPtrArray *list_examples(const MbCutFacts *facts)
{
    GPtrArray *examples = g_ptr_array_new();
    const char *const first[] = { facts->ends.newest ? facts->ends.newest->name : NULL,
                                  facts->ends.previous ? facts->ends.previous->name : NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(first) && first[i]; i++)
        g_ptr_array_add(examples, (char *)first[i]);
    g_autofree char *scheme = first[0] ? mb_name_scheme(first[0]) : NULL;
    for (unsigned i = 0; i < facts->refs->branches->len; i++) {
        const MbRef *branch = facts->refs->branches->pdata[i];
        g_autofree char *own = mb_name_scheme(branch->name);
        if (own && g_strcmp0(own, scheme) == 0)
            g_ptr_array_add(examples, branch->name);
    }
    const char *declared = facts->trunk_version ? facts->trunk_version : facts->newest_version;
    if (declared)
        g_ptr_array_add(examples, (char *)declared);
    for (unsigned i = 0; i < facts->refs->releases->len; i++)
        g_ptr_array_add(examples, ((const MbRelease *)facts->refs->releases->pdata[i])->tag);
    return examples;
}

static MbNumber line_of(const Planner *self, MbNumber number)
{
    return mb_number_is_set(number) ? mb_line_of(number, self->depth) : number;
}

static bool is_line(const Planner *self, MbNumber a, MbNumber b)
{
    return mb_number_is_set(a) && mb_number_is_set(b) && mb_number_compare(line_of(self, a), line_of(self, b)) == 0;
}

/* Returns the version that stands for @line where no tree declares one. */
static char *spell(const Planner *self, MbNumber line)
{
    return mb_line_text(mb_line_of(line, MAX(mb_line_depth(line), 2)), self->examples);
}

/* Returns the version that opens @line, written like @declared, which may be NULL. */
static char *spell_next(const Planner *self, MbNumber line, const char *declared)
{
    const MbCutFacts *facts = self->facts;
    if (facts->wanted && self->has_suffix)
        return g_strdup(facts->wanted + (*facts->wanted == 'v' && !(declared && *declared == 'v')));
    if (!facts->wanted && is_line(self, number_of(facts->recorded), line))
        return g_strdup(facts->recorded);
    MbNumber number = facts->wanted ? self->wanted : line;
    return declared ? mb_version_respell(declared, mb_line_of(number, MB_NUMBER_PARTS)) : spell(self, number);
}

static const char *find_release_of(const Planner *self, MbNumber line)
{
    const GPtrArray *releases = self->facts->refs->releases;
    for (unsigned i = 0; i < releases->len; i++) {
        const MbRelease *release = releases->pdata[i];
        if (is_line(self, release->number, line))
            return release->tag;
    }
    return NULL;
}

/* Stores the line after @current, which @holder is at. */
static bool choose_next(const Planner *self, MbNumber current, const char *holder, MbNumber *next, GError **error)
{
    const MbCutFacts *facts = self->facts;
    MbNumber recorded = line_of(self, number_of(facts->recorded));
    MbNumber usual = mb_number_precedes(current, recorded) ? recorded : mb_line_next(current, self->examples);
    *next = facts->wanted ? line_of(self, self->wanted) : usual;
    g_autofree char *current_text = mb_line_text(current, self->examples);
    g_autofree char *usual_text = mb_line_text(usual, self->examples);
    if (!mb_number_precedes(current, *next))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "%s is not newer than the line %s, which '%s' is at; VERSION is the line that %s, such as %s",
                       facts->wanted ? facts->wanted : usual_text, current_text, holder,
                       self->plan->moves_trunk && facts->trunk_version ? "it moves on to" : "the new branch opens",
                       usual_text);
    if (facts->wanted)
        return !mb_line_is_slip(current, self->wanted, self->examples) ||
               mb_fail(error, MB_ERROR_CONFIG,
                       "%s looks like a slip: the line %s would usually be followed by %s; correct it, or make so "
                       "unusual a step by hand",
                       facts->wanted, current_text, usual_text);
    const char *tag = find_release_of(self, *next);
    return !tag || mb_fail(error, MB_ERROR_CONFIG,
                           "'%s' is at %s, but the next line has been released already, as %s; bring its version up "
                           "to date, or give VERSION",
                           holder, current_text, tag);
}

/* Returns why the chain would not take in a branch called @name for @line, or NULL. */
static char *find_objection(const Planner *self, const char *name, MbNumber line)
{
    MbRefFacts refs = *self->facts->refs;
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    MbRef planned = { (char *)name, MB_NO_OID };
    g_ptr_array_extend(branches, (GPtrArray *)refs.branches, NULL, NULL);
    if (!mb_refs_find(branches, name))
        g_ptr_array_add(branches, &planned);
    refs.branches = branches;

    g_autoptr(GError) error = NULL;
    g_autoptr(MbChain) chain = mb_chain_from_names(self->facts->config, &refs, &error);
    if (!chain)
        return g_strdup(error->message);
    int index = mb_chain_find(chain, name);
    if (index >= 0 && is_line(self, ((const MbLink *)chain->links->pdata[index])->number, line))
        return NULL;
    const char *aside = g_hash_table_lookup(chain->aside, name);
    if (aside)
        return g_strdup(aside);
    return g_strdup(self->facts->config->branches.list->len > 0
                        ? "branches.list does not name it; replace the list by branches.pattern, or cut by hand"
                        : "branches.pattern does not match it; widen the pattern, or push this branch by hand");
}

static bool name_branch(Planner *self, MbNumber line, GError **error)
{
    static const char *const prefixes[] = { "release/", "branch-", "release-",     "release/v", "releases/",
                                            "stable/",  "v",       "maintenance/", "" };
    const MbLink *like = self->facts->ends.newest;
    g_autofree char *text = mb_line_text(line, self->examples);
    g_autofree char *name = like ? mb_line_name(like->name, like->number, line, self->examples) : NULL;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *candidate = g_strconcat(prefixes[i], text, NULL);
        g_autofree char *objection = find_objection(self, candidate, line);
        if (!objection)
            name = g_steal_pointer(&candidate);
    }
    if (!name)
        name = g_strconcat(prefixes[0], text, NULL);
    g_autofree char *objection = find_objection(self, name, line);
    if (objection)
        return mb_fail(error, MB_ERROR_CONFIG, "the chain would not take in '%s': %s", name, objection);
    self->plan->branch = g_steal_pointer(&name);
    return true;
}

static MbNumber find_latest_release(const Planner *self)
{
    const GPtrArray *releases = self->facts->refs->releases;
    MbNumber latest = { 0 };
    for (unsigned i = 0; i < releases->len; i++) {
        MbNumber line = line_of(self, ((const MbRelease *)releases->pdata[i])->number);
        if (!mb_number_is_set(latest) || mb_number_precedes(latest, line))
            latest = line;
    }
    return latest;
}

/* Whether the command means the cut that was made last, which opened @line. */
static bool means_last_cut(const Planner *self, MbNumber line, bool has_work)
{
    const MbCutFacts *facts = self->facts;
    if (!facts->recorded)
        return false;
    if (facts->wanted)
        return is_line(self, self->wanted, line);
    return facts->record_age < FRESH_SPAN || !has_work;
}

static bool take_newest(Planner *self)
{
    self->plan->branch = g_strdup(self->facts->ends.newest->name);
    self->plan->exists = true;
    return true;
}

static bool plan_successor(Planner *self, GError **error)
{
    const MbCutFacts *facts = self->facts;
    const MbLink *newest = facts->ends.newest;
    const MbLink *previous = facts->ends.previous;
    MbCutPlan *plan = self->plan;
    MbNumber line = line_of(self, newest->number);
    MbNumber own = number_of(facts->newest_version);
    bool lags = previous && is_line(self, own, previous->number) && !is_line(self, own, line);
    /* A version that follows no branch's name is some other thing's. */
    const char *declared = lags || is_line(self, own, line) ? facts->newest_version : NULL;

    lags |= !declared && previous && mb_oid_equal(previous->tip, newest->tip);
    bool is_unfinished = lags && (!facts->wanted || is_line(self, self->wanted, line));
    if (is_unfinished || (previous && means_last_cut(self, line, facts->newest_has_work))) {
        plan->source = g_strdup(previous->name);
        plan->from = lags && declared ? g_strdup(declared) : spell(self, previous->number);
        plan->to = declared && !lags ? g_strdup(declared) : spell_next(self, line, declared);
        plan->is_open = !lags;
        return take_newest(self);
    }
    MbNumber next;
    if (!choose_next(self, line, newest->name, &next, error))
        return false;
    plan->source = g_strdup(newest->name);
    plan->from = declared ? g_strdup(declared) : spell(self, line);
    plan->to = spell_next(self, next, declared);
    return name_branch(self, next, error);
}

/* A trunk whose version comes from its tags has nothing to move on: the branch is all that there is to make. */
static bool plan_bare_trunk(Planner *self, GError **error)
{
    const MbCutFacts *facts = self->facts;
    const MbLink *newest = facts->ends.newest;
    MbCutPlan *plan = self->plan;
    MbNumber last = find_latest_release(self);
    if (newest && !mb_number_precedes(newest->number, last))
        last = line_of(self, newest->number);
    MbNumber line = line_of(self, self->wanted);
    bool is_made = newest && (means_last_cut(self, newest->number, facts->trunk_has_work) ||
                              (!facts->wanted && mb_oid_equal(newest->tip, facts->ends.trunk->tip)));
    if (is_made)
        line = line_of(self, newest->number);
    else if (mb_number_is_set(last) && !choose_next(self, last, plan->source, &line, error))
        return false;
    if (!mb_number_is_set(line))
        return mb_fail(error, MB_ERROR_CONFIG,
                       "'%s' declares no version, and there is no release to go by; name the new branch's version: "
                       "mergebot release cut 1.0",
                       plan->source);
    plan->from = spell(self, line);
    plan->to = g_strdup(plan->from);
    plan->is_open = true;
    return is_made ? take_newest(self) : name_branch(self, line, error);
}

static bool plan_trunk(Planner *self, GError **error)
{
    const MbCutFacts *facts = self->facts;
    const MbLink *newest = facts->ends.newest;
    MbCutPlan *plan = self->plan;
    plan->moves_trunk = true;
    plan->source = g_strdup(facts->ends.trunk->name);
    if (!facts->trunk_version)
        return plan_bare_trunk(self, error);

    MbNumber line = line_of(self, number_of(facts->trunk_version));
    bool is_unfinished = newest && is_line(self, line, newest->number);
    if (newest && !is_unfinished && means_last_cut(self, line, facts->trunk_has_work)) {
        plan->from = facts->newest_version ? g_strdup(facts->newest_version) : spell(self, newest->number);
        plan->to = g_strdup(facts->trunk_version);
        plan->is_open = true;
        return take_newest(self);
    }
    MbNumber next;
    if (!choose_next(self, line, plan->source, &next, error))
        return false;
    plan->from = g_strdup(facts->trunk_version);
    plan->to = spell_next(self, next, facts->trunk_version);
    return is_unfinished ? take_newest(self) : name_branch(self, line, error);
}

static bool is_named_for_upkeep(const char *branch)
{
    static MbPattern *cache;
    return mb_pattern_test(
        mb_pattern_builtin(&cache, "(?i)rel|stable|maint|support|lts|fixes|\\.x$", MB_PATTERN_SEARCH), branch);
}

/* A last link that lags, or that is neither ahead nor the default branch, collects what is developed elsewhere. */
static bool develops_on_trunk(const Planner *self)
{
    const MbCutFacts *facts = self->facts;
    const MbLink *newest = facts->ends.newest;
    if (!facts->ends.trunk || !newest)
        return facts->ends.trunk != NULL;
    MbNumber line = line_of(self, number_of(facts->trunk_version));
    if (mb_number_precedes(line, newest->number))
        return false;
    if (mb_number_precedes(newest->number, line))
        return true;
    /* A branch for upkeep that is ahead of the trunk has only been cut by hand, and has had a fix since. */
    if (facts->trunk_version && facts->trunk_is_behind && !facts->recorded && !is_named_for_upkeep(newest->name))
        return false;
    const char *usual = facts->refs->default_branch;
    MbNumber number = { 0 };
    return !usual || g_str_equal(usual, facts->ends.trunk->name) ||
           !mb_name_match(facts->config->branches.pattern, usual, &number, NULL) || !mb_number_is_set(number);
}

MbCutPlan *mb_cut_plan(const MbCutFacts *facts, GError **error)
{
    const MbLink *newest = facts->ends.newest;
    g_autoptr(MbCutPlan) plan = g_new0(MbCutPlan, 1);
    g_autoptr(GPtrArray) examples = list_examples(facts);
    Planner planner = {
        .facts = facts, .plan = plan, .examples = examples, .depth = newest ? mb_line_depth(newest->number) : 2
    };
    if (!read_wanted(&planner, error))
        return NULL;
    if (!newest && !facts->ends.trunk) {
        mb_fail(error, MB_ERROR_CONFIG,
                "there is no branch to cut from; push one, or name the development branch in branches.last");
        return NULL;
    }
    if (newest && newest->twin) {
        mb_fail(error, MB_ERROR_CONFIG, "another branch has the number of '%s'; put one of them in branches.skip",
                newest->name);
        return NULL;
    }
    bool ok = !newest || develops_on_trunk(&planner) ? plan_trunk(&planner, error) : plan_successor(&planner, error);
    return ok ? g_steal_pointer(&plan) : NULL;
}

void mb_cut_plan_free(MbCutPlan *plan)
{
    if (!plan)
        return;
    g_free(plan->source);
    g_free(plan->branch);
    g_free(plan->from);
    g_free(plan->to);
    g_free(plan);
}

char *mb_cut_alpha_tag(const char *version, const GPtrArray *tags)
{
    static MbPattern *cache;
    const MbPattern *alpha =
        mb_pattern_builtin(&cache, "v?\\d+(?:\\.\\d+)+[-.]?(?:a|alpha|dev)(?:\\.?[01])?", MB_PATTERN_WHOLE);
    const char *like = NULL;
    for (unsigned i = 0; i < tags->len; i++) {
        const char *tag = ((const MbRef *)tags->pdata[i])->name;
        int order = like ? mb_number_compare(number_of(tag), number_of(like)) : 1;
        if (mb_pattern_test(alpha, tag) && (order > 0 || (order == 0 && strcmp(tag, like) < 0)))
            like = tag;
    }
    if (like)
        return mb_version_respell(like, mb_line_of(number_of(version), MB_NUMBER_PARTS));
    const char *digits = version + (g_ascii_tolower(*version) == 'v');
    size_t length = strspn(digits, "0123456789.");
    return g_strdup_printf("v%.*sa", (int)(length - (length > 0 && digits[length - 1] == '.')), digits);
}
