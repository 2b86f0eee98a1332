/* Which CUDA compiler a GPU driver can work with. */
#include "rules/compat/cuda.h"

#include "rules/pattern.h"
#include "rules/versions/scheme.h"

/* The oldest Linux driver for each release of CUDA, from the toolkit's release notes. */
static const struct {
    int major;
    int minor;
    const char *driver;
} releases[] = {
    { 11, 0, "450.51.05" }, { 11, 1, "455.23" },    { 11, 2, "460.27.03" }, { 11, 3, "465.19.01" },
    { 11, 4, "470.42.01" }, { 11, 5, "495.29.05" }, { 11, 6, "510.39.01" }, { 11, 7, "515.43.04" },
    { 11, 8, "520.61.05" }, { 12, 0, "525.60.13" }, { 12, 1, "530.30.02" }, { 12, 2, "535.54.03" },
    { 12, 3, "545.23.06" }, { 12, 4, "550.54.14" }, { 12, 5, "555.42.02" }, { 12, 6, "560.28.03" },
    { 12, 8, "570.26" },    { 12, 9, "575.51.03" }, { 13, 0, "580.65.06" }, { 13, 1, "590.44.01" },
    { 13, 2, "595.45.04" },
};

enum {
    LAST_MAJOR_IN_NAME = 12 /* later wheels have no `-cuNN` */
};

char *mb_cuda_requirement_for_driver(const char *version, GError **error)
{
    static MbPattern *dotted;
    mb_pattern_builtin(&dotted, "\\d{3,4}(?:\\.\\d{1,4}){1,2}", MB_PATTERN_WHOLE);
    if (!mb_pattern_test(dotted, version)) {
        mb_fail(error, MB_ERROR_CONFIG, "'%.60s' is no driver version; give it as nvidia-smi does, such as 550.54.14",
                version);
        return NULL;
    }
    for (size_t i = G_N_ELEMENTS(releases); i-- > 0;) {
        if (mb_version_compare(MB_SCHEME_PEP440, version, releases[i].driver) < 0)
            continue;
        int major = releases[i].major;
        g_autofree char *suffix = major <= LAST_MAJOR_IN_NAME ? g_strdup_printf("-cu%d", major) : g_strdup("");
        return g_strdup_printf("nvidia-cuda-nvcc%s>=%d.%d", suffix, major, releases[i].minor + 1);
    }
    mb_fail(error, MB_ERROR_CONFIG, "driver %s is older than %s, the first for which there are wheels", version,
            releases[0].driver);
    return NULL;
}

const char *mb_cuda_get_oldest_driver(int major, int minor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
        if (releases[i].major != major || releases[i].minor < minor)
            continue;
        return releases[releases[i].minor == minor ? i : i - 1].driver;
    }
    return NULL;
}
