/* Tells a step's failures apart. Words about the network or the disk prove little, since tests print them and tools
 * retry, so a fault counts only if the step ends on it and shows no failure of its own. */
#include "rules/triage/step.h"

#include "rules/pattern.h"

enum {
    FAULT_REACH = 40 /* the lines that may follow a fault, if it is to be what ended the step */
};

/* An exception is held back until its frames have passed, and it is clear that no other was raised from it. */
typedef enum {
    NO_DRAFT,
    DRAFT_UNSURE, /* indented, so perhaps quoted code: it needs a frame after it */
    DRAFT_BARE,   /* `Error: …`, which is a mere error line unless a frame follows */
    DRAFT_SURE,
} DraftState;

/* All zeros at the start of a step. */
typedef struct {
    DraftState draft;
    unsigned draft_faults;
    unsigned inherited_faults; /* of the exception that the next one is raised from */
    bool draft_awaits_place;   /* pytest names the innermost frame after the exception */
    bool in_traceback;
    size_t traceback_indent;
    bool awaits_source;
    bool in_explanation; /* among pytest's `E` lines, past the exception */
    bool in_conflict;    /* among pip's reasons for one */
    bool in_captured_log;
    bool has_exception;
    bool has_faulty_exception; /* which explains the failed tests that are listed later */
    bool fault_is_error;       /* a tool reported it as one, so the errors after it are its effects */
    bool has_retried;
    bool index_is_unreachable;
    size_t lines_since_fault;
} State;

struct MbStep {
    State is;
    MbTrace trace; /* the frames before the next exception */
    MbFailure draft;
    MbFailure plain; /* its trace stays empty */
    MbFindings findings;
};

MbStep *mb_step_new(void)
{
    return g_new0(MbStep, 1);
}

void mb_step_free(MbStep *step)
{
    g_free(step);
}

static void set_fault(MbStep *step, unsigned faults, const char *text, bool is_error)
{
    MbFault *fault = &step->findings.fault;
    step->is.lines_since_fault = 0;
    step->is.fault_is_error = is_error || (fault->phrases && step->is.fault_is_error);
    if (fault->phrases & MB_PHRASE_RUNNER)
        return;
    fault->phrases = faults;
    mb_copy_text(fault->text, sizeof fault->text, text, strnlen(text, sizeof fault->text));
}

static void add_failure(MbStep *step, const MbFailure *failure, uint64_t hash)
{
    mb_findings_add_failure(&step->findings, failure, hash);
    step->findings.fault.phrases = 0;
}

static void add_error(MbStep *step, const char *text)
{
    mb_findings_add_error(&step->findings, text);
    if (!step->is.fault_is_error && !(step->findings.fault.phrases & MB_PHRASE_CONFIGURED))
        step->findings.fault.phrases = 0;
}

static const MbFailure *as_failure(MbStep *step, MbFailureKind kind, const MbRunLine *line)
{
    step->plain.kind = kind;
    mb_copy_text(step->plain.text, sizeof step->plain.text, line->text, line->length);
    return &step->plain;
}

static void add_line(MbStep *step, MbFailureKind kind, const MbRunLine *line)
{
    const MbFailure *failure = as_failure(step, kind, line);
    add_failure(step, failure, mb_signature_hash_message(failure->text));
}

static void settle_draft(MbStep *step)
{
    DraftState state = step->is.draft;
    step->is.draft = NO_DRAFT;
    if (state == NO_DRAFT || state == DRAFT_UNSURE)
        return;
    if (step->is.draft_faults) {
        set_fault(step, step->is.draft_faults, step->draft.text, true);
        step->is.has_faulty_exception |= state == DRAFT_SURE;
    } else if (state == DRAFT_BARE) {
        add_error(step, step->draft.text);
    } else {
        add_failure(step, &step->draft, mb_signature_hash_message(step->draft.text));
        step->is.has_exception = true;
    }
}

static bool is_assertion(const char *text)
{
    return mb_after(text, "assert ") || mb_after(text, "AssertionError") || mb_after(text, "Failed: DID NOT");
}

static void start_draft(MbStep *step, DraftState state, const char *text, unsigned faults)
{
    settle_draft(step);
    step->is.draft = state;
    step->is.draft_faults = is_assertion(text) ? faults & MB_PHRASE_CONFIGURED : faults | step->is.inherited_faults;
    step->is.inherited_faults = 0;
    step->is.in_traceback = step->is.draft_awaits_place = false;
    step->draft.kind = MB_FAILURE_EXCEPTION;
    mb_copy_text(step->draft.text, sizeof step->draft.text, text, strnlen(text, sizeof step->draft.text));
    if (*step->trace.frame || *step->trace.source)
        step->draft.trace = step->trace;
    else
        mb_trace_clear(&step->draft.trace);
    mb_trace_clear(&step->trace);
}

/* Returns the length of the dotted name in `NAME`, `NAME: message` or `NAME [CODE]: message`, else 0. */
static size_t measure_class(const char *text)
{
    const char *end = text;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == '.')
        end++;
    bool is_ended = !*end || (*end == ':' && (!end[1] || end[1] == ' ')) || mb_after(end, " [ERR_");
    return is_ended && (g_ascii_isalpha(*text) || *text == '_') ? (size_t)(end - text) : 0;
}

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && memcmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static bool read_frame(MbStep *step, const MbRunLine *line)
{
    if (step->is.draft != NO_DRAFT && mb_trace_read_node(&step->draft.trace, line)) {
        step->is.draft = DRAFT_SURE;
        return true;
    }
    size_t length = line->length;
    bool ends_draft = step->is.draft_awaits_place && step->is.draft != NO_DRAFT && !strstr(line->text, ": in ") &&
                      line->indent == 0 && length > 0 && line->text[length - 1] != ':';
    if (!mb_trace_read_python(ends_draft ? &step->draft.trace : &step->trace, line))
        return false;
    step->is.draft_awaits_place = false;
    step->is.awaits_source = !ends_draft;
    if (!ends_draft)
        *step->trace.source = '\0';
    return true;
}

static void start_traceback(MbStep *step, const MbRunLine *line)
{
    settle_draft(step);
    mb_trace_clear(&step->trace);
    step->is.in_traceback = true;
    step->is.traceback_indent = line->indent;
}

/* One of pytest's lines that start with `E`. */
static void read_explanation(MbStep *step, const MbRunLine *line, bool follows_exception, unsigned faults)
{
    const char *text = mb_after_spaces(line->text + 1);
    step->is.in_explanation = follows_exception || is_assertion(text) || measure_class(text) > 0;
    if (follows_exception || !step->is.in_explanation)
        return;
    start_draft(step, DRAFT_SURE, text, faults);
    step->is.draft_awaits_place = true;
}

/* Returns whether @line is part of a traceback. */
static bool read_traceback(MbStep *step, const MbRunLine *line, unsigned phrases, unsigned faults)
{
    const char *text = line->text;
    bool is_source = step->is.awaits_source && line->indent > 0;
    bool follows_exception = step->is.in_explanation;
    step->is.awaits_source = step->is.in_explanation = false;

    if (line->indent == 0 && *text == 'E' && (!text[1] || mb_after(text + 1, "  "))) {
        read_explanation(step, line, follows_exception, faults);
    } else if (mb_after(text, "Traceback (most recent call last)")) {
        start_traceback(step, line);
    } else if (mb_after(text, "The above exception was the direct cause")) {
        step->is.inherited_faults = step->is.draft != NO_DRAFT ? step->is.draft_faults : 0;
        if (step->is.inherited_faults)
            step->is.draft = NO_DRAFT;
    } else if (mb_after(text, "During handling of the above exception")) {
        step->is.draft = NO_DRAFT;
    } else if (mb_after(text, "___")) { /* pytest's heading of the next test */
        settle_draft(step);
        mb_trace_clear(&step->trace);
    } else if (read_frame(step, line)) {
        return true;
    } else if (step->is.in_traceback && line->indent <= step->is.traceback_indent && measure_class(text) > 0) {
        start_draft(step, DRAFT_SURE, text, faults);
    } else if (is_source || (line->indent == 0 && mb_after(text, ">  "))) {
        mb_copy_text(step->trace.source, sizeof step->trace.source, text, line->length);
    } else {
        size_t length = measure_class(text);
        bool is_named = ends_with(text, length, "Error") || ends_with(text, length, "Exception");
        if (!is_named || !text[length] || (phrases & (MB_PHRASE_RESOLVER | MB_PHRASE_RUNNER)))
            return false;
        bool is_bare = length == strlen("Error");
        if (is_bare && (phrases & MB_PHRASE_EXIT) && !faults)
            return true;
        mb_trace_clear(&step->trace);
        start_draft(step, is_bare ? DRAFT_BARE : line->indent > 0 ? DRAFT_UNSURE : DRAFT_SURE, text, faults);
    }
    return true;
}

/* Returns the name in the line by which pytest, unittest, Go, Jest or TAP reports a failed test, or NULL. */
static const char *find_test(const MbRunLine *line, size_t *length)
{
    const char *text = line->text;
    const char *name = NULL;
    const char *end = NULL;
    if ((name = mb_after(text, "FAILED ")) || ((name = mb_after(text, "ERROR ")) && strstr(name, ".py"))) {
        if (*name == '(' || (*text == 'E' && strchr(name, ' ') != strstr(name, " - ")))
            return NULL; /* unittest's count, or a program's own logging */
        end = strstr(name, " - ");
    } else if ((name = mb_after(text, "FAIL: ")) || (name = mb_after(text, "--- FAIL: ")) ||
               (name = mb_after(text, "FAIL ")) || (name = mb_after(text, "✕ ")) ||
               (name = mb_after(text, "ERROR: test"))) {
        end = strstr(name, " (");
    } else if ((name = mb_after(text, "not ok "))) {
        name = mb_after_digits(name); /* a new test shifts the numbers */
        end = strstr(name, " (");
    } else if (!(name = mb_after(text, "● ")) || !strstr(name, " › ")) {
        return NULL;
    }
    *length = (size_t)((end ? end : text + line->length) - name);
    return name;
}

static bool read_test(MbStep *step, const MbRunLine *line, unsigned faults)
{
    size_t length = 0;
    const char *name = find_test(line, &length);
    if (!name)
        return false;
    settle_draft(step);
    const char *message = mb_after(name + length, " - ");
    if (faults && message && !is_assertion(message) && !step->is.has_exception) {
        set_fault(step, faults, line->text, true);
    } else if (!step->is.has_faulty_exception || (message && is_assertion(message))) {
        const MbFailure *failure = as_failure(step, MB_FAILURE_TEST, line);
        uint64_t hash = mb_signature_hash_name(name, length);
        /* The message is cut to the terminal's width, so it counts only where there is no traceback. */
        if (message && !step->is.has_exception)
            hash ^= mb_signature_hash_message(message);
        add_failure(step, failure, hash);
    }
    return true;
}

/* pip reports an index that it could not reach as one without the package. */
static void read_resolver(MbStep *step, const MbRunLine *line, unsigned phrases)
{
    MbFault *fault = &step->findings.fault;
    if ((phrases & MB_PHRASE_NO_VERSIONS) && step->is.has_retried && step->is.lines_since_fault <= FAULT_REACH) {
        step->is.index_is_unreachable = step->is.fault_is_error = true;
        fault->phrases = MB_PHRASE_NETWORK;
    } else if (!step->is.index_is_unreachable) {
        add_line(step, MB_FAILURE_RESOLVER, line);
    }
}

static bool is_error(const char *text)
{
    return mb_after(text, "ERROR") || mb_after(text, "error") || mb_after(text, "fatal:") || mb_after(text, "E: ") ||
           mb_after(text, "npm error ") || mb_after(text, "npm ERR! ") || mb_after(text, "[ERROR] ") ||
           mb_after(text, "curl: (") || mb_after(text, "CMake Error") || mb_after(text, "× ") ||
           mb_after(text, "panic: ");
}

static bool is_warning(const char *text)
{
    return g_ascii_strncasecmp(text, "warn", strlen("warn")) == 0 || mb_after(text, "W: ") ||
           mb_after(text, "##[warning]") || mb_after(text, "npm warn") || mb_after(text, "npm WARN");
}

static void read_fault(MbStep *step, const MbRunLine *line, unsigned phrases, unsigned faults, bool is_reported)
{
    bool is_tolerated = (phrases & MB_PHRASE_RETRY) || is_warning(line->text);
    if (!is_tolerated || (faults & (MB_PHRASE_RUNNER | MB_PHRASE_CONFIGURED))) {
        set_fault(step, faults, line->text, is_reported || (faults & MB_PHRASE_RUNNER));
    } else if ((faults & MB_PHRASE_NETWORK) && !step->findings.fault.phrases) {
        set_fault(step, 0, line->text, false); /* it counts only if pip then finds nothing */
        step->is.has_retried = true;
    }
}

/* An installer got through, so the faults before were overcome. */
static bool is_success(const char *text)
{
    return mb_after(text, "Successfully installed ") || mb_after(text, "Transaction finished") ||
           ((mb_after(text, "Installed ") || mb_after(text, "added ")) && strstr(text, " package"));
}

/* A compiler's or linter's finding, a diff, a test's name, an unknown identifier: code may speak of the network. */
static bool quotes_code(const char *text)
{
    static MbPattern *cache;
    return mb_pattern_search(&cache,
                             "^(?:[\\w./\\\\-]++:\\d++:(?:\\d++:| error:)|\\d++ \\| |[+-]  |[\\w./-]++::\\S.* "
                             "(?:PASSED|SKIPPED|XFAIL)|✓|ok \\d)|"
                             "\\b(?:Name|Import|Attribute|Syntax|Reference)Error: ",
                             text);
}

static unsigned find_faults(const MbRunLine *line, unsigned phrases)
{
    unsigned faults = phrases & MB_PHRASES_OF_FAULTS;
    /* A server on loopback is the test's own. */
    if ((faults & MB_PHRASE_NETWORK) && ((phrases & MB_PHRASE_LOOPBACK) || quotes_code(line->text)))
        faults &= ~MB_PHRASE_NETWORK;
    return faults;
}

static void read_message(MbStep *step, const MbRunLine *line, unsigned phrases, bool is_marked)
{
    const char *text = line->text;
    unsigned faults = find_faults(line, phrases);
    bool is_reported = is_marked || is_error(text);
    bool is_reason = step->is.in_conflict && line->indent > 0;
    step->is.in_conflict = is_reason || mb_after(text, "The conflict is caused by:");
    if (faults || is_reported || is_reason || (phrases & (MB_PHRASE_RESOLVER | MB_PHRASE_BUILD)))
        settle_draft(step);

    if (faults) {
        read_fault(step, line, phrases, faults, is_reported);
    } else if (is_reason || (phrases & MB_PHRASE_RESOLVER)) {
        read_resolver(step, line, phrases);
    } else if ((phrases & MB_PHRASE_BUILD) && !(step->findings.fault.phrases & MB_PHRASE_DISK)) {
        add_line(step, MB_FAILURE_BUILD, line);
    } else if (is_reported && !(phrases & MB_PHRASE_EXIT) && !mb_after(text, "ERROR: pip's dependency resolver")) {
        add_error(step, as_failure(step, MB_FAILURE_BUILD, line)->text);
    } else if (is_success(text)) {
        settle_draft(step);
        step->findings.fault.phrases = 0;
        step->is.has_retried = step->is.index_is_unreachable = step->is.has_faulty_exception = false;
    }
}

/* pytest repeats what a failed test logged, up to its next heading. Those errors were handled. */
static bool is_captured_log(MbStep *step, const MbRunLine *line)
{
    if (line->indent == 0 && (mb_after(line->text, "---") || mb_after(line->text, "_") || mb_after(line->text, "===")))
        step->is.in_captured_log = strstr(line->text, "- Captured log ") != NULL;
    return step->is.in_captured_log;
}

void mb_step_read(MbStep *step, const MbRunLine *line, unsigned phrases)
{
    if (line->length == 0) {
        step->is.in_explanation = false;
        return;
    }
    const char *marked = mb_after(line->text, "##[error]");
    const MbRunLine message = { marked, marked ? strlen(marked) : 0, 0 };
    unsigned faults = find_faults(line, phrases);
    step->is.lines_since_fault++;
    if (!marked && is_captured_log(step, line) && !(faults & (MB_PHRASE_RUNNER | MB_PHRASE_CONFIGURED)))
        return;
    if (marked)
        read_message(step, &message, phrases, true);
    else if (!read_traceback(step, line, phrases, faults) && !read_test(step, line, faults))
        read_message(step, line, phrases, false);
}

void mb_step_end(MbStep *step, MbFindings *findings, bool replaces)
{
    settle_draft(step);
    MbFindings *own = &step->findings;
    bool is_near_end = step->is.has_faulty_exception || step->is.lines_since_fault <= FAULT_REACH;
    if (!(own->fault.phrases & (MB_PHRASE_RUNNER | MB_PHRASE_CONFIGURED)) && (own->failure_count > 0 || !is_near_end))
        own->fault.phrases = 0;
    if (!mb_findings_are_empty(own)) {
        if (replaces)
            mb_findings_clear(findings);
        mb_findings_merge(findings, own);
    }
    mb_findings_clear(own);
    mb_trace_clear(&step->trace);
    step->is = (State){ 0 };
}
