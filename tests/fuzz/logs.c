/* Fuzzes the reading of CI logs and their diagnosis. */
#include "rules/triage/diagnosis.h"
#include "tests/fuzz/fuzz.h"

#define GREEN "Successfully installed demo-core-1.0 jax-0.3.14 numpy-1.24.0\n"

static MbRunLog *read_log(const uint8_t *data, size_t size, size_t piece)
{
    MbRunLog *log = mb_run_log_new(NULL);
    for (size_t at = 0; at < size; at += piece)
        mb_run_log_feed(log, (const char *)data + at, MIN(piece, size - at));
    mb_run_log_finish(log);
    return log;
}

static void add_line(GString *reading, const char *line)
{
    g_assert_true(g_utf8_validate(line, -1, NULL));
    g_assert_null(strpbrk(line, "\r\n"));
    g_string_append_printf(reading, "%s\n", line);
}

/* Returns all that mergebot makes of the log, when it arrives @piece bytes at a time. */
static char *describe(const uint8_t *data, size_t size, size_t piece, const MbRunLog *green)
{
    g_autoptr(MbRunLog) red = read_log(data, size, piece);
    GString *reading = g_string_new(mb_run_log_get_signature(red));
    const GPtrArray *installed = mb_run_log_get_installed(red);
    for (guint i = 0; i < installed->len; i++) {
        const MbInstalled *package = installed->pdata[i];
        g_assert_true(mb_version_is_valid(package->scheme, package->version));
        add_line(reading, package->name);
        add_line(reading, package->version);
    }

    g_autoptr(MbDiagnosis) diagnosis = mb_diagnose(&(MbDiagnosisFacts){ .red = red, .green = green });
    add_line(reading, diagnosis->reason);
    for (guint i = 0; i < diagnosis->evidence->len; i++)
        add_line(reading, diagnosis->evidence->pdata[i]);
    g_ptr_array_unref(mb_diagnosis_list_lookups(red, green));
    return g_string_free(reading, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static MbRunLog *green;
    if (!green)
        green = mb_run_log_parse(GREEN, NULL);
    g_autofree char *whole = describe(data, size, size, green);
    g_autofree char *in_pieces = describe(data, size, 1 + size % 7, green);
    g_assert_cmpstr(in_pieces, ==, whole);
    return 0;
}
