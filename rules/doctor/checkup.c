/* What `doctor` has found out about a set-up. */
#include "rules/doctor/checkup.h"

static void finding_free(void *data)
{
    MbCheckResult *finding = data;
    g_free(finding->text);
    g_free(finding->mend);
    g_free(finding);
}

GPtrArray *mb_checkup_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

void mb_checkup_add(GPtrArray *findings, MbHealth health, const char *topic, const char *format, ...)
{
    MbCheckResult *finding = g_new(MbCheckResult, 1);
    va_list arguments;
    va_start(arguments, format);
    *finding = (MbCheckResult){ health, topic, g_strdup_vprintf(format, arguments), NULL };
    va_end(arguments);
    g_ptr_array_add(findings, finding);
}

void mb_checkup_advise(GPtrArray *findings, const char *format, ...)
{
    MbCheckResult *finding = findings->pdata[findings->len - 1];
    va_list arguments;
    va_start(arguments, format);
    finding->mend = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void mb_checkup_add_error(GPtrArray *findings, const char *topic, const GError *error)
{
    mb_checkup_add(findings, MB_HEALTH_FAULT, topic, "%s", error->message);
}
