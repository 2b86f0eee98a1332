/* From the logs of CI jobs to verdicts. */
#include "rules/compat/rule.h"
#include "rules/triage/diagnosis.h"
#include "tests/unit/unit.h"

#define OLD                                                                                                            \
    "Successfully installed jax-0.3.14 numpy-1.26.4 PyYAML-5.4 protobuf-3.20.3 transformers-4.51.3 openai-1.0 "        \
    "pytest-7.0\n"
#define NEW                                                                                                            \
    "Successfully installed jax-0.3.15 numpy-2.0.0 PyYAML-6.0 protobuf-4.21.0 transformers-4.52.1 openai-1.1 "         \
    "pytest-8.0\n"
#define TRACEBACK "Traceback (most recent call last):\n"
#define OWN(code) "  File \"/src/app/a.py\", line 3, in <module>\n    " code "\n"
#define IN(path) "  File \"/venv/lib/python3.10/site-packages/" path "\", line 7, in f\n    g()\n"
#define REPLICATE                                                                                                      \
    TRACEBACK OWN("import x") IN("transformers/tensor_parallel.py") "NameError: name 'Replicate' is not defined\n"
#define RETRY                                                                                                          \
    "WARNING: Retrying (Retry(total=4)) after connection broken by 'ReadTimeoutError(Read timed out.)': /simple/a/\n"
#define NO_VERSIONS                                                                                                    \
    "ERROR: Could not find a version that satisfies the requirement a (from versions: none)\nERROR: No matching "      \
    "distribution found for a\n"
#define STEP "##[group]Run make\n##[endgroup]\n"
#define EXIT "##[error]Process completed with exit code 1.\n"
#define LOST "The hosted runner: GitHub Actions 7 lost communication with the server.\n"
#define PTXAS                                                                                                          \
    "W nvptx_compiler.cc:765] The NVIDIA driver's CUDA\nversion is 12.4 which is older than the ptxas CUDA ver\nsion " \
    "(12.5.82). Because\n"

/* The verdict, the suspects and the value of the rule. */
static char *summarize(const MbDiagnosisFacts *facts)
{
    g_autoptr(MbDiagnosis) diagnosis = mb_diagnose(facts);
    GString *text = g_string_new(mb_verdict_get_name(diagnosis->verdict));
    for (guint i = 0; i < diagnosis->suspects->len; i++)
        g_string_append_printf(text, " %s", ((const MbMove *)diagnosis->suspects->pdata[i])->name);
    const char *value = diagnosis->block ? diagnosis->block : diagnosis->driver;
    if (value) {
        g_autoptr(MbPinRule) rule = mb_pin_rule_new(diagnosis->block ? MB_PIN_BLOCK : MB_PIN_CUDA_DRIVER, value, NULL);
        assert_non_null(rule);
        g_string_append_printf(text, ": %s", value);
    }
    return g_string_free(text, false);
}

static void expect(const char *red_text, const char *green_text, const char *expected)
{
    g_autoptr(MbRunLog) red = mb_run_log_parse(red_text, NULL);
    g_autoptr(MbRunLog) green = green_text ? mb_run_log_parse(green_text, NULL) : NULL;
    g_autofree char *summary = summarize(&(MbDiagnosisFacts){ .red = red, .green = green });
    if (!g_str_equal(summary, expected))
        fail_msg("'%s', not '%s', for:\n%s", summary, expected, red_text);
}

TEST(a_moved_package_is_blamed_only_if_the_failure_points_at_it)
{
    const char *const cases[][2] = {
        { REPLICATE, "dependency transformers: transformers>=4.52" },
        { TRACEBACK OWN("if jax.config.omnistaging_enabled:") "AttributeError: 'Config' object has no attribute "
                                                              "'omnistaging_enabled'\n",
          "dependency jax: jax>=0.3.15" },
        { TRACEBACK OWN("f()") "AttributeError: module 'jax.lib' has no attribute 'x'\n",
          "dependency jax: jax>=0.3.15" },
        { TRACEBACK OWN("f()") "AttributeError: `np.float_` was removed in the NumPy 2.0 release.\n",
          "dependency numpy: numpy>=2.0.0" },
        { TRACEBACK OWN("f()") IN("yaml/loader.py") "TypeError: no\n", "dependency pyyaml: pyyaml>=6.0" },
        { TRACEBACK OWN("f()") IN("google/protobuf/descriptor.py") "TypeError: no\n",
          "dependency protobuf: protobuf>=4.21.0" },
        { TRACEBACK OWN("f()") IN("google/auth/a.py") "TypeError: no\n", "unknown" },
        { TRACEBACK OWN("f()") IN("jax/a.py") IN("numpy/b.py") "TypeError: no\n",
          "dependency numpy jax: numpy>=2.0.0" },
        { TRACEBACK OWN("f()") IN("jax/a.py") "ImportError: cannot import name 'x' from 'numpy.core' (a.py)\n",
          "dependency numpy jax" },
        { "a.py:3: in <module>\n    import x\n../site-packages/jax/a.py:9: in f\n    g()\nE   NameError: no\n",
          "dependency jax: jax>=0.3.15" },
        { ">       f()\n\na.py:3: \n\n>       g()\nE       NameError: no\n\n../site-packages/jax/a.py:9: NameError\n",
          "dependency jax: jax>=0.3.15" },
        { "../site-packages/jax/a.py:9: in f\n>       g()\nE       NameError: no\n\napp/a.py:9: NameError\n",
          "unknown" },
        { TRACEBACK OWN("import openai") "ModuleNotFoundError: No module named 'openai'\n", "unknown" },
        { TRACEBACK IN("_pytest/main.py") IN("jax/api.py") OWN("f()") "KeyError: 'numpy'\n", "unknown" },
        { TRACEBACK OWN("f()") IN("numpy/testing/utils.py") "AssertionError: not equal\n", "unknown" },
        { "/v/site-packages/jax/a.py:9: DeprecationWarning: old\nE   ValueError: no\n", "unknown" },
        { "Building editable for jax (pyproject.toml)\n" TRACEBACK IN("jax/a.py") "TypeError: no\n", "unknown" },
        { TRACEBACK OWN("f()") IN("transformers/a.py") "ModuleNotFoundError: No module named 'openai'\n", "unknown" },
        { TRACEBACK OWN("f()") IN("numpy/a.py") "FileNotFoundError: data.csv not found.\n", "unknown" },
        { TRACEBACK OWN("f()") IN("openai/a.py") "requests.exceptions.HTTPError: 404 Client Error\n", "unknown" },
        { TRACEBACK OWN("f()") IN("jax/a.py") "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory\n", "unknown" },
        { TRACEBACK OWN("f()") IN("jax/a.py") "KeyboardInterrupt\n", "unknown" },
        { "../site-packages/_pytest/python.py:9: in f\n    g()\nE   SyntaxError: invalid syntax\n", "unknown" },
        { "E   assert 1 == 2\n----- Captured log call -----\n" REPLICATE, "unknown" },
        { "E   assert 1 == 2\n----- Captured log call -----\nINFO a\n_____ test_b _____\n" REPLICATE,
          "dependency transformers: transformers>=4.52" },
        { STEP REPLICATE STEP "E   assert 1 == 2\n" EXIT, "unknown" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *red = g_strconcat(NEW, cases[i][0], NULL);
        expect(red, OLD, cases[i][1]);
        expect(red, NEW, "unknown");
    }
    expect(OLD REPLICATE, NEW, "dependency transformers: transformers==4.51.3");
    expect("├── @a/b@2.0.0\nTypeError: no\n    at f (/p/node_modules/@a/b/i.js:1:2)\n    at /p/a.js:3:4\n",
           "├── @a/b@1.0.0\n", "dependency @a/b: @a/b>=2.0.0");
    expect("├── b@2.0.0\nTypeError: no\n    at /p/a.js:3:4\n    at f (/p/node_modules/b/i.js:1:2)\n", "├── b@1.0.0\n",
           "unknown");
    expect("Linking pytorch-2.2.0-h1_0\n" TRACEBACK IN("torch/a.py") "OSError: no\n", "Linking pytorch-2.1.1-h1_0\n",
           "dependency pytorch: pytorch>=2.2.0");
}

TEST(a_fault_counts_only_if_it_is_what_ended_the_job)
{
    const char *const faults[] = {
        LOST,
        STEP
        "FAILED a.py::b\n##[error]The runner has received a shutdown signal.\n##[error]The operation was canceled.\n",
        RETRY NO_VERSIONS EXIT,
        TRACEBACK IN("transformers/hub.py") "OSError: We couldn't connect to 'x' to load this file\n",
        "a.c:3:1: fatal error: error writing to a.s: No space left on device\n",
        STEP "fatal: unable to access 'x': Could not resolve host: x\nfatal: early EOF\n" EXIT
             "Post job cleanup.\nerror: x\n",
        "E   OSError: [Errno 28] No space left on device\nFAILED a.py::b - OSError: [Errno...\n",
        TRACEBACK OWN("f()") "OSError: Connection reset by peer\n\nThe above exception was the direct cause of the "
                             "following exception:\n\n" TRACEBACK OWN("f()") "RuntimeError: no model\n",
        STEP REPLICATE STEP "npm error code ECONNRESET\nnpm error network aborted\n" EXIT,
    };
    const char *const others[] = {
        NO_VERSIONS,
        RETRY NEW EXIT,
        "a.c:3:5: error: 'ETIMEDOUT' undeclared\n",
        "app/net.py:3:1: F401 'errno.ECONNRESET' imported but unused\n",
        "+    raise Error('Service Unavailable')\nwould reformat a.py\n",
        "a.py::test_retry[connection reset] PASSED\nCoverage failure: total of 71 is less than 80\n",
        TRACEBACK OWN("f()") "NameError: name 'TooManyRequests' is not defined\n",
        RETRY NEW NO_VERSIONS,
        RETRY NEW REPLICATE,
        LOST "E   assert 1 == 2\n",
        "No space left on device\nFAILED a.py::b\n",
        "No space left on device\nerror: mismatched types\n",
        "E   AssertionError: assert 'No space left on device' in ''\n",
        "E   ConnectionError: HTTPConnectionPool(host='localhost'): Max retries exceeded with url: /\n",
        REPLICATE "curl: (6) Could not resolve host: x\n",
        STEP "a.c:1:2: error: no\n" EXIT STEP "curl: (6) Could not resolve host: x\n" EXIT,
        STEP "curl: (6) Could not resolve host: x\n" STEP EXIT,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        expect(faults[i], NULL, "infrastructure");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        expect(others[i], NULL, "unknown");
}

TEST(the_driver_is_blamed_unless_the_job_died_of_something_else)
{
    expect(PTXAS, NULL, "driver: 550.54.14");
    expect("| NVIDIA-SMI 550.90.07  Driver Version: 550.90.07 |\n" PTXAS "E   Failed: Timeout >300s\n", OLD,
           "driver: 550.90.07");
    expect("The NVIDIA driver's CUDA version is 12.7 which is older than the PTX compiler version 12.8.61.", NULL,
           "driver: 560.28.03");
    expect("The NVIDIA driver's CUDA version is 99.1 which is older than the PTX compiler version 99.2.1.", NULL,
           "driver");
    expect(PTXAS "FAILED a.py::b - KeyError: 'a'\n", NULL, "unknown");
    expect(PTXAS "E   assert 1 == 2\nFAILED test_cuda.py::b\n", NULL, "unknown");
    expect(PTXAS, PTXAS, "unknown");
    expect(PTXAS "KeyError: 'a'\n", NULL, "unknown");
}

TEST(failures_compare_without_their_paths_times_and_addresses)
{
    const struct {
        const char *red;
        const char *base;
        bool is_alike;
    } cases[] = {
        { "OSError: <A at 0x7f01> in /tmp/a/x after 1.5s, pid 4711\n",
          "OSError: <A at 0x55e2> in /w/y after 22.1s, pid 90210\n", true },
        { "FAILED a.py::x\nFAILED a.py::y\n", "FAILED a.py::y\nFAILED a.py::x\n", true },
        { "FAILED a.py::x\nFAILED a.py::y\n", "FAILED a.py::y\n", false },
        { "ImportError: No module named 'a'\n", "ImportError: No module named 'b'\n", false },
        { "E   assert 1 == 2\n", "E   assert 1 == 3\n", false },
        { "FAIL: test_a (t.T)\nERROR: test_b (t.T)\nFAILED (failures=1)\n",
          "ERROR: test_b (t.T)\nFAIL: test_a (t.T)\nFAILED (failures=1, skipped=1)\n", true },
        { "FAIL: test_a (t.T)\nFAILED (failures=1)\n", "FAIL: test_b (t.T)\nFAILED (failures=1)\n", false },
        { "FAIL a.test.js (5.1 s)\n  ✕ adds (3 ms)\n  ● sum › adds\n",
          "FAIL a.test.js\n  ✕ adds (12 ms)\n  ● sum › adds\n", true },
        { "FAIL a.test.js\n  ● sum › adds\n", "FAIL a.test.js\n  ● sum › carries\n", false },
        { "--- FAIL: TestA (0.01s)\nFAIL\nFAIL\tapp\t0.1s\n", "--- FAIL: TestA (0.20s)\nFAIL\nFAIL\tapp\t0.3s\n",
          true },
        { "--- FAIL: TestA (0.01s)\n", "--- FAIL: TestB (0.01s)\n", false },
        { "ok 1 - new\nnot ok 2 - adds\n", "not ok 1 - adds\n", true },
        { "not ok 1 - adds\n", "not ok 1 - carries\n", false },
        { EXIT, EXIT, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(MbRunLog) red = mb_run_log_parse(cases[i].red, NULL);
        g_autoptr(MbRunLog) base = mb_run_log_parse(cases[i].base, NULL);
        g_autofree char *summary = summarize(&(MbDiagnosisFacts){ .red = red, .base = base });
        const char *signature = mb_run_log_get_signature(red);
        assert_string_equal(summary, cases[i].is_alike ? "base-fails" : "unknown");
        assert_int_equal(signature && g_str_equal(signature, mb_run_log_get_signature(base)), cases[i].is_alike);
    }
}

TEST(uploads_stand_in_for_a_quiet_installer_only)
{
    g_autoptr(MbRunLog) quiet = mb_run_log_parse(REPLICATE, NULL);
    g_autoptr(MbRunLog) loud = mb_run_log_parse(OLD REPLICATE, NULL);
    g_autoptr(MbRunLog) missing = mb_run_log_parse("ModuleNotFoundError: No module named 'openai'\n", NULL);
    const MbUpload uploads[] = {
        { MB_SCHEME_PEP440, "transformers", "4.51.3", "4.52.0" },
        { MB_SCHEME_PEP440, "transformers", "4.51.3", "4.52.1" },
        { MB_SCHEME_PEP440, "transformers", "4.51.3", "5.0rc1" },
    };
    g_autoptr(GPtrArray) lookups = mb_diagnosis_list_lookups(quiet, NULL);
    g_autoptr(GPtrArray) none = mb_diagnosis_list_lookups(loud, loud);
    g_autoptr(GPtrArray) neither = mb_diagnosis_list_lookups(missing, NULL);
    g_autofree char *blamed = summarize(&(MbDiagnosisFacts){ quiet, quiet, NULL, uploads, G_N_ELEMENTS(uploads) });
    g_autofree char *spared = summarize(&(MbDiagnosisFacts){ loud, quiet, NULL, uploads, G_N_ELEMENTS(uploads) });

    assert_int_equal(lookups->len, 1);
    assert_string_equal(((const MbLookup *)lookups->pdata[0])->name, "transformers");
    assert_int_equal(none->len + neither->len, 0);
    assert_string_equal(blamed, "dependency transformers: transformers>=4.52.0");
    assert_string_equal(spared, "unknown");
}

static void expect_replicate(const char *bytes, size_t length)
{
    g_autoptr(MbRunLog) green = mb_run_log_parse(OLD, NULL);
    for (size_t piece = 1; piece < length; piece *= 3) {
        g_autoptr(MbRunLog) red = mb_run_log_new(NULL);
        for (size_t at = 0; at < length; at += piece)
            mb_run_log_feed(red, bytes + at, MIN(piece, length - at));
        mb_run_log_finish(red);
        g_autofree char *summary = summarize(&(MbDiagnosisFacts){ .red = red, .green = green });
        assert_string_equal(summary, "dependency transformers: transformers>=4.52");
    }
}

TEST(a_log_reads_alike_however_it_was_saved_and_cut)
{
    const char *const disguises[][2] = {
        { "(?m)^", "2026-05-02T05:00:10.0030560Z #22 155.3 " },
        { "(?m)^", "test\tRun tests\t2026-05-02T05:00:10.0030560Z " },
        { "(?m)^", "[05:00:10] " },
        { "\\w+", "\x1b[1;31m\\0\x1b(B\x1b[m" },
        { "\\w+", "\x1b]8;;file:///a\x1b\\\\\\0\x1b]8;;\a" },
        { "\n", "\r\n" },
        { "\n", "\r" },
        { "^", "\xef\xbb\xbf" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(disguises); i++) {
        g_autofree char *text = substitute(NEW REPLICATE, disguises[i][0], disguises[i][1]);
        expect_replicate(text, strlen(text));
    }
    const char *const encodings[] = { "UTF-16LE", "UTF-16BE" };
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        size_t length = 0;
        g_autofree char *wide = g_convert("\xef\xbb\xbf" NEW REPLICATE, -1, encodings[i], "UTF-8", NULL, &length, NULL);
        expect_replicate(wide, length);
    }
    static const char dirty[] = "\xc3\xff\0\n\0" NEW "\x1b[\n" REPLICATE;
    expect_replicate(dirty, sizeof dirty - 1);
}

TEST(only_valid_names_and_versions_are_taken)
{
    g_autoptr(MbRunLog) log =
        mb_run_log_parse("Successfully installed $(id)-1.0 a-1.0;id --x-1.0 \xff-1 b-1.0 Good_One-2\n"
                         "Successfully uninstalled b-1.0\n├── ../a@1.0.0\nLinking a`b-1-0\n",
                         NULL);
    const GPtrArray *installed = mb_run_log_get_installed(log);
    assert_int_equal(installed->len, 1);
    assert_string_equal(((const MbInstalled *)installed->pdata[0])->name, "good-one");
}

TEST(shuffled_scraps_of_logs_give_valid_text)
{
    static const char source[] = NEW REPLICATE RETRY NO_VERSIONS STEP EXIT LOST PTXAS
        "E   a: \xff\n + a==1 (from x)\n  - Updating a (1 -> 2)\n  a  c::a-1-0 --> 2-0\n├── @a/b@1.0.0\nPackage "
        "Version\n"
        "npm http /@a/b/-/b-1.0.0.tgz\n[{\"name\": \"a\", \"version\": \"1\"}]\n at /node_modules/a:1\nFAILED a - "
        "b\n#1 2.3 ";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(MbRunLog) green = mb_run_log_parse(OLD, NULL);
    for (int round = 0; round < 500; round++) {
        g_autoptr(MbRunLog) red = mb_run_log_new(NULL);
        for (int i = 0; i < 100; i++) {
            size_t start = g_rand_int(random) % sizeof source;
            size_t length = g_rand_int(random) % 200;
            mb_run_log_feed(red, source + start, MIN(length, sizeof source - start));
        }
        mb_run_log_finish(red);
        g_autoptr(MbDiagnosis) diagnosis = mb_diagnose(&(MbDiagnosisFacts){ .red = red, .green = green });
        assert_true(g_utf8_validate(diagnosis->reason, -1, NULL));
        for (guint i = 0; i < diagnosis->evidence->len; i++)
            assert_true(g_utf8_validate(diagnosis->evidence->pdata[i], -1, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_moved_package_is_blamed_only_if_the_failure_points_at_it),
        cmocka_unit_test(a_fault_counts_only_if_it_is_what_ended_the_job),
        cmocka_unit_test(the_driver_is_blamed_unless_the_job_died_of_something_else),
        cmocka_unit_test(failures_compare_without_their_paths_times_and_addresses),
        cmocka_unit_test(uploads_stand_in_for_a_quiet_installer_only),
        cmocka_unit_test(a_log_reads_alike_however_it_was_saved_and_cut),
        cmocka_unit_test(only_valid_names_and_versions_are_taken),
        cmocka_unit_test(shuffled_scraps_of_logs_give_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
