/* Hands each line of a log to its readers, and keeps the findings of the steps that failed. */
#include "rules/triage/log_private.h"

#include "rules/pattern.h"
#include "rules/triage/installs.h"
#include "rules/triage/step.h"

enum {
    SHORTEST_STATEMENT = 6 /* as `a==1.0`; a shorter line is progress, and a log can hold a hundred million of those */
};

struct MbRunLog {
    GPtrArray *infrastructure; /* the caller's, kept alive */
    size_t *too_long;          /* for each, the length from which it is not tried on a line; 0 for none */
    MbRunLines *lines;
    MbInstalls *installs;
    MbStep *step;
    bool step_has_failed;
    MbFindings failed;
    MbFindings unmarked;
    bool has_failed_step;
    MbDriverWarning driver;
    GPtrArray *installed;
    char *signature;
};

/* A pattern that reaches its step limit could do so again on each of a million lines. It goes on with those of less
 * than half the length, since a fair one fails only on the likes of a compiler's command line. */
static bool matches_configured(MbRunLog *log, const MbRunLine *line)
{
    for (guint i = 0; i < log->infrastructure->len; i++) {
        if (log->too_long[i] && line->length >= log->too_long[i])
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(MbMatch) match = mb_pattern_match(log->infrastructure->pdata[i], line->text, &error);
        if (match)
            return true;
        if (error)
            log->too_long[i] = (line->length + 1) / 2;
    }
    return false;
}

static void end_step(MbRunLog *log, bool has_failed)
{
    mb_step_end(log->step, has_failed ? &log->failed : &log->unmarked, !has_failed);
    log->has_failed_step |= has_failed;
    log->step_has_failed = false;
}

static void read_line(const MbRunLine *line, void *data)
{
    MbRunLog *log = data;
    unsigned phrases = mb_phrases_find(line);
    if (line->length > 0 && matches_configured(log, line))
        phrases |= MB_PHRASE_CONFIGURED;
    if (!phrases && line->length > 0 && line->length < SHORTEST_STATEMENT && line->indent == 0 &&
        !log->driver.is_collecting)
        return;
    if (mb_after(line->text, "##[group]Run ") || mb_after(line->text, "Post job cleanup.")) {
        end_step(log, log->step_has_failed);
        phrases &= ~MB_PHRASES_OF_FAULTS; /* the step's command is quoted here */
    }
    log->step_has_failed |= mb_after(line->text, "##[error]") != NULL;

    mb_installs_read(log->installs, line, phrases);
    mb_step_read(log->step, line, phrases);
    if ((phrases & MB_PHRASE_DRIVER) || log->driver.is_collecting)
        mb_driver_warning_read(&log->driver, line, phrases);
}

MbRunLog *mb_run_log_new(GPtrArray *infrastructure)
{
    MbRunLog *log = g_new0(MbRunLog, 1);
    log->infrastructure = infrastructure ? g_ptr_array_ref(infrastructure) : g_ptr_array_new();
    log->too_long = g_new0(size_t, log->infrastructure->len);
    log->lines = mb_run_lines_new(read_line, log);
    log->installs = mb_installs_new();
    log->step = mb_step_new();
    return log;
}

void mb_run_log_free(MbRunLog *log)
{
    if (!log)
        return;
    g_free(log->too_long);
    g_ptr_array_unref(log->infrastructure);
    mb_run_lines_free(log->lines);
    mb_installs_free(log->installs);
    mb_step_free(log->step);
    g_clear_pointer(&log->installed, g_ptr_array_unref);
    g_free(log->signature);
    g_free(log);
}

void mb_run_log_feed(MbRunLog *log, const char *bytes, size_t length)
{
    mb_run_lines_feed(log->lines, bytes, length);
}

void mb_run_log_finish(MbRunLog *log)
{
    mb_run_lines_finish(log->lines);
    mb_driver_warning_finish(&log->driver);
    end_step(log, log->step_has_failed);
    /* An annotation is no step, and a runner that is lost marks none as failed. */
    if (log->has_failed_step && (log->unmarked.fault.phrases & MB_PHRASE_RUNNER) && log->failed.failure_count == 0)
        log->failed.fault = log->unmarked.fault;
    log->installed = mb_installs_list(log->installs);
    log->signature = mb_signature_write(mb_findings_get_signature(mb_run_log_get_findings(log)));
}

MbRunLog *mb_run_log_parse(const char *text, GPtrArray *infrastructure)
{
    MbRunLog *log = mb_run_log_new(infrastructure);
    mb_run_log_feed(log, text, strlen(text));
    mb_run_log_finish(log);
    return log;
}

const GPtrArray *mb_run_log_get_installed(const MbRunLog *log)
{
    return log->installed;
}

const char *mb_run_log_get_signature(const MbRunLog *log)
{
    return log->signature;
}

const MbFindings *mb_run_log_get_findings(const MbRunLog *log)
{
    return log->has_failed_step ? &log->failed : &log->unmarked;
}

const MbDriverWarning *mb_run_log_get_driver_warning(const MbRunLog *log)
{
    return &log->driver;
}

static int compare_installed(const void *key, const void *element)
{
    const MbInstalled *a = key;
    const MbInstalled *b = *(const MbInstalled *const *)element;
    return a->scheme != b->scheme ? (int)a->scheme - (int)b->scheme : strcmp(a->name, b->name);
}

const MbInstalled *mb_run_log_find_installed(const MbRunLog *log, MbScheme scheme, const char *name)
{
    const MbInstalled key = { .scheme = scheme, .name = (char *)name };
    if (log->installed->len == 0)
        return NULL;
    void **found = bsearch(&key, log->installed->pdata, log->installed->len, sizeof(void *), compare_installed);
    return found ? *found : NULL;
}
