/* Weighs what the logs show, and gives the verdict with its evidence. */
#include "rules/triage/diagnosis.h"

#include "rules/pattern.h"
#include "rules/text.h"
#include "rules/triage/clues.h"
#include "rules/triage/log_private.h"
#include "rules/triage/moves.h"

enum {
    EVIDENCE_LIMIT = 8,
    LOOKUP_LIMIT = 5,
    NAMED_SUSPECT_LIMIT = 4,
};

static const char *const ties[] = {
    [MB_CLUE_NAMED] = "the error names it",
    [MB_CLUE_RAISED] = "the error was raised in it",
    [MB_CLUE_CROSSED] = "the traceback passes through it",
};

const char *mb_verdict_get_name(MbVerdict verdict)
{
    static const char *const names[] = {
        [MB_VERDICT_INFRASTRUCTURE] = "infrastructure",
        [MB_VERDICT_BASE_FAILS] = "base-fails",
        [MB_VERDICT_DRIVER] = "driver",
        [MB_VERDICT_DEPENDENCY] = "dependency",
        [MB_VERDICT_UNKNOWN] = "unknown",
    };
    return names[verdict];
}

void mb_diagnosis_free(MbDiagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    g_free(diagnosis->reason);
    g_ptr_array_unref(diagnosis->evidence);
    g_free(diagnosis->signature);
    g_ptr_array_unref(diagnosis->suspects);
    g_ptr_array_unref(diagnosis->moves);
    g_free(diagnosis->block);
    g_free(diagnosis->driver);
    g_free(diagnosis);
}

static void quote(MbDiagnosis *diagnosis, const char *text)
{
    g_autofree char *spaced = g_strdelimit(g_strdup(text), "\t", ' ');
    g_autofree char *line = mb_text_line(spaced);
    if (*line && diagnosis->evidence->len < EVIDENCE_LIMIT &&
        !g_ptr_array_find_with_equal_func(diagnosis->evidence, line, g_str_equal, NULL))
        g_ptr_array_add(diagnosis->evidence, g_steal_pointer(&line));
}

static void quote_failure(MbDiagnosis *diagnosis, const MbFailure *failure)
{
    quote(diagnosis, failure->trace.frame);
    quote(diagnosis, failure->trace.source);
    quote(diagnosis, failure->text);
}

static void quote_findings(MbDiagnosis *diagnosis, const MbFindings *findings)
{
    for (size_t i = 0; i < findings->failure_count; i++)
        quote_failure(diagnosis, &findings->failures[i]);
    for (size_t i = 0; findings->failure_count == 0 && i < findings->error_count; i++)
        quote(diagnosis, findings->errors[i]);
}

static void conclude(MbDiagnosis *diagnosis, MbVerdict verdict, char *reason)
{
    diagnosis->verdict = verdict;
    diagnosis->reason = reason;
}

static void blame_infrastructure(MbDiagnosis *diagnosis, const MbFault *fault)
{
    quote(diagnosis, fault->text);
    conclude(diagnosis, MB_VERDICT_INFRASTRUCTURE,
             g_strdup(fault->phrases & MB_PHRASE_RUNNER    ? "The job lost its runner."
                      : fault->phrases & MB_PHRASE_DISK    ? "The runner's disk is full."
                      : fault->phrases & MB_PHRASE_NETWORK ? "The network or a remote service failed."
                                                           : "A line matches a pattern of triage.infrastructure."));
}

/* The warning alone only slows a run down. It is not the cause if the green run had it too, or if the job died of
 * something that has nothing to do with it. */
static bool driver_explains(const MbDiagnosisFacts *facts)
{
    static MbPattern *related;
    if (!*mb_run_log_get_driver_warning(facts->red)->cuda ||
        (facts->green && *mb_run_log_get_driver_warning(facts->green)->cuda))
        return false;
    const MbFindings *findings = mb_run_log_get_findings(facts->red);
    bool has_other_cause = false;
    for (size_t i = 0; i < findings->failure_count; i++) {
        const MbFailure *failure = &findings->failures[i];
        /* A test's name says nothing of why it failed. */
        const char *words = failure->kind == MB_FAILURE_TEST ? mb_failure_get_message(failure) : failure->text;
        if (words &&
            mb_pattern_search(&related, "(?i)cuda|ptx|xla|nvlink|time[d ]*out|deadline|too (?:slow|long)", words))
            return true;
        has_other_cause |= words != NULL;
    }
    return !has_other_cause;
}

static void blame_driver(MbDiagnosis *diagnosis, const MbDriverWarning *warning)
{
    g_autofree char *words = g_strdup_printf("The NVIDIA driver's CUDA version is %s, which is older than ptxas%s%s.",
                                             warning->cuda, *warning->ptxas ? " " : "", warning->ptxas);
    quote(diagnosis, warning->line);
    diagnosis->driver = mb_driver_warning_choose_rule(warning);
    conclude(diagnosis, MB_VERDICT_DRIVER, g_steal_pointer(&words));
}

/* pip installs over conda, so where both have a package, pip's is the one that ran. */
static bool is_shadowed(const MbMove *move, const MbRunLog *red)
{
    const MbInstalled *other = mb_run_log_find_installed(red, MB_SCHEME_PEP440, move->name);
    return move->scheme == MB_SCHEME_CONDA && other;
}

/* A suspect stands out if it is the only one, or the only one that the failure does more than pass through. */
static void rank_suspects(MbDiagnosis *diagnosis, const MbDiagnosisFacts *facts)
{
    g_autoptr(GPtrArray) clues = mb_clues_find(mb_run_log_get_findings(facts->red));
    size_t firm = 0;
    for (guint i = 0; i < clues->len; i++) {
        const MbClue *clue = clues->pdata[i];
        for (guint j = 0; j < diagnosis->moves->len; j++) {
            MbMove *move = diagnosis->moves->pdata[j];
            if (move->why || !mb_clue_points_at(clue, move->scheme, move->name) || is_shadowed(move, facts->red))
                continue;
            move->why = g_strdup(ties[clue->kind]);
            firm += clue->kind != MB_CLUE_CROSSED;
            g_ptr_array_add(diagnosis->suspects, move);
            quote_failure(diagnosis, clue->failure);
        }
    }
    if (firm == 1 || diagnosis->suspects->len == 1)
        diagnosis->block = mb_move_choose_block(diagnosis->suspects->pdata[0], facts);
}

static char *explain_suspects(const MbDiagnosis *diagnosis)
{
    const GPtrArray *suspects = diagnosis->suspects;
    const MbMove *first = suspects->pdata[0];
    if (diagnosis->block || suspects->len == 1)
        return first->is_from_uploads ? g_strdup_printf("%s %s was released between the two runs, and %s.", first->name,
                                                        first->new_version, first->why)
                                      : g_strdup_printf("%s moved from %s to %s, and %s.", first->name,
                                                        first->old_version, first->new_version, first->why);
    GString *text = g_string_new("The failure points at several packages that moved:");
    for (guint i = 0; i < MIN(suspects->len, NAMED_SUSPECT_LIMIT); i++) {
        const MbMove *move = suspects->pdata[i];
        g_string_append_printf(text, "%s %s %s", i > 0 ? "," : "", move->name, move->new_version);
    }
    g_string_append(text, suspects->len > NAMED_SUSPECT_LIMIT ? " and more." : ".");
    return g_string_free(text, false);
}

static const char *explain_unknown(const MbDiagnosis *diagnosis, const MbDiagnosisFacts *facts)
{
    const MbFindings *findings = mb_run_log_get_findings(facts->red);
    if (mb_findings_are_empty(findings))
        return "The log shows no failure that mergebot can read.";
    if (findings->failure_count > 0 && findings->failures[0].kind == MB_FAILURE_RESOLVER)
        return "The installer found no versions that meet the requirements; which of them should give way is not "
               "known.";
    if (diagnosis->moves->len > 0)
        return "Versions moved, but the failure points at none of them.";
    if (!facts->green)
        return "The failure is not the infrastructure's, and there is no green log to compare versions with.";
    if (mb_run_log_get_installed(facts->red)->len == 0 || mb_run_log_get_installed(facts->green)->len == 0)
        return "The failure is not the infrastructure's, and the logs do not both show what was installed.";
    return "The failure is not the infrastructure's, and no version that both logs show has moved.";
}

static bool base_fails_alike(const MbDiagnosisFacts *facts)
{
    return facts->base && mb_signature_contains(mb_findings_get_signature(mb_run_log_get_findings(facts->base)),
                                                mb_findings_get_signature(mb_run_log_get_findings(facts->red)));
}

MbDiagnosis *mb_diagnose(const MbDiagnosisFacts *facts)
{
    const MbFindings *findings = mb_run_log_get_findings(facts->red);
    MbDiagnosis *diagnosis = g_new0(MbDiagnosis, 1);
    diagnosis->evidence = g_ptr_array_new_with_free_func(g_free);
    diagnosis->signature = g_strdup(mb_run_log_get_signature(facts->red));
    diagnosis->moves = mb_moves_find(facts);
    diagnosis->suspects = g_ptr_array_new();
    if (findings->fault.phrases) {
        blame_infrastructure(diagnosis, &findings->fault);
        return diagnosis;
    }

    bool is_driver = driver_explains(facts);
    if (!is_driver)
        rank_suspects(diagnosis, facts);
    if (base_fails_alike(facts))
        conclude(diagnosis, MB_VERDICT_BASE_FAILS, g_strdup("The base fails in the same way."));
    else if (is_driver)
        blame_driver(diagnosis, mb_run_log_get_driver_warning(facts->red));
    else if (diagnosis->suspects->len > 0)
        conclude(diagnosis, MB_VERDICT_DEPENDENCY, explain_suspects(diagnosis));
    else
        conclude(diagnosis, MB_VERDICT_UNKNOWN, g_strdup(explain_unknown(diagnosis, facts)));
    quote_findings(diagnosis, findings);
    return diagnosis;
}

static void lookup_free(void *data)
{
    MbLookup *lookup = data;
    g_free(lookup->name);
    g_free(lookup);
}

static const MbInstalled *find_pointed_at(const MbClue *clue, const MbRunLog *log)
{
    const GPtrArray *installed = log ? mb_run_log_get_installed(log) : NULL;
    for (guint i = 0; installed && i < installed->len; i++) {
        const MbInstalled *package = installed->pdata[i];
        if (mb_clue_points_at(clue, package->scheme, package->name))
            return package;
    }
    return NULL;
}

static void add_lookup(GPtrArray *lookups, MbScheme scheme, const char *name)
{
    static MbPattern *valid;
    for (guint i = 0; i < lookups->len; i++)
        if (g_strcmp0(((const MbLookup *)lookups->pdata[i])->name, name) == 0)
            return;
    if (!name || !mb_pattern_search(&valid, "^(?:@[a-z0-9][\\w.-]*+/)?[A-Za-z0-9][\\w.-]*+(?<!-)$", name))
        return;
    const MbLookup lookup = { scheme, g_strdup(name) };
    g_ptr_array_add(lookups, g_memdup2(&lookup, sizeof lookup));
}

GPtrArray *mb_diagnosis_list_lookups(const MbRunLog *red, const MbRunLog *green)
{
    GPtrArray *lookups = g_ptr_array_new_with_free_func(lookup_free);
    g_autoptr(GPtrArray) clues = mb_clues_find(mb_run_log_get_findings(red));
    for (guint i = 0; i < clues->len && lookups->len < LOOKUP_LIMIT; i++) {
        const MbClue *clue = clues->pdata[i];
        const MbInstalled *after = find_pointed_at(clue, red);
        const MbInstalled *before = find_pointed_at(clue, green);
        const MbInstalled *known = after ? after : before;
        if (!known)
            add_lookup(lookups, clue->is_npm ? MB_SCHEME_SEMVER : MB_SCHEME_PEP440, clue->packages[0]);
        else if (!(after && before) && !known->is_local)
            add_lookup(lookups, known->scheme, known->name);
    }
    return lookups;
}
