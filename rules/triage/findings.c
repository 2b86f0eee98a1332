/* Collects a job's failures within fixed limits. */
#include "rules/triage/findings.h"

const char *mb_failure_get_message(const MbFailure *failure)
{
    if (failure->kind == MB_FAILURE_TEST)
        return mb_after(strstr(failure->text, " - "), " - ");
    return failure->kind == MB_FAILURE_EXCEPTION ? failure->text : NULL;
}

static void clear_signature(MbSignature *signature)
{
    signature->count = 0;
    signature->is_partial = false;
}

void mb_findings_clear(MbFindings *findings)
{
    findings->failure_count = findings->error_count = 0;
    clear_signature(&findings->signature);
    clear_signature(&findings->error_signature);
    findings->fault.phrases = 0;
}

bool mb_findings_are_empty(const MbFindings *findings)
{
    return findings->failure_count == 0 && findings->error_count == 0 && !findings->fault.phrases;
}

static void keep_failure(MbFindings *findings, const MbFailure *failure)
{
    if (findings->failure_count < MB_FAILURE_LIMIT)
        findings->failures[findings->failure_count++] = *failure;
}

static void keep_error(MbFindings *findings, const char *text)
{
    if (findings->error_count < MB_ERROR_LINE_LIMIT)
        g_strlcpy(findings->errors[findings->error_count++], text, MB_QUOTE_SIZE);
}

void mb_findings_add_failure(MbFindings *findings, const MbFailure *failure, uint64_t hash)
{
    if (mb_signature_add(&findings->signature, hash))
        keep_failure(findings, failure);
}

void mb_findings_add_error(MbFindings *findings, const char *text)
{
    if (mb_signature_add(&findings->error_signature, mb_signature_hash_message(text)))
        keep_error(findings, text);
}

void mb_findings_merge(MbFindings *findings, const MbFindings *later)
{
    /* A fault explains the job if it came first with nothing real after it, or if it ended the job. */
    bool ends_job = later->fault.phrases & (MB_PHRASE_RUNNER | MB_PHRASE_CONFIGURED);
    if (ends_job || mb_findings_are_empty(findings))
        findings->fault = later->fault;
    else if (later->failure_count > 0)
        findings->fault.phrases = 0;

    for (size_t i = 0; i < later->failure_count; i++)
        keep_failure(findings, &later->failures[i]);
    for (size_t i = 0; i < later->error_count; i++)
        keep_error(findings, later->errors[i]);
    mb_signature_merge(&findings->signature, &later->signature);
    mb_signature_merge(&findings->error_signature, &later->error_signature);
}

const MbSignature *mb_findings_get_signature(const MbFindings *findings)
{
    return findings->signature.count > 0 ? &findings->signature : &findings->error_signature;
}
