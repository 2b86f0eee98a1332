/* Git's objects as plain values. */
#include "rules/objects.h"

MbOid mb_oid_parse(const char *text)
{
    MbOid id = { 0 };
    if (text && strspn(text, "0123456789abcdef") == MB_OID_LENGTH && text[MB_OID_LENGTH] == '\0')
        memcpy(id.hex, text, MB_OID_LENGTH);
    return id;
}

static void file_free(void *data)
{
    MbFile *file = data;
    g_free(file->path);
    g_free(file);
}

GPtrArray *mb_files_new(void)
{
    return g_ptr_array_new_with_free_func(file_free);
}

void mb_files_add(GPtrArray *files, const char *path, MbEntry entry)
{
    MbFile *file = g_new(MbFile, 1);
    *file = (MbFile){ g_strdup(path), entry };
    g_ptr_array_add(files, file);
}

static void ref_free(void *data)
{
    MbRef *ref = data;
    g_free(ref->name);
    g_free(ref);
}

GPtrArray *mb_refs_new(void)
{
    return g_ptr_array_new_with_free_func(ref_free);
}

void mb_refs_add(GPtrArray *refs, const char *name, MbOid commit)
{
    MbRef *ref = g_new(MbRef, 1);
    *ref = (MbRef){ g_strdup(name), commit };
    g_ptr_array_add(refs, ref);
}

void mb_commit_free(MbCommit *commit)
{
    if (!commit)
        return;
    g_free(commit->parents);
    g_free(commit->author.name);
    g_free(commit->author.email);
    g_free(commit->committer.name);
    g_free(commit->committer.email);
    g_free(commit->subject);
    g_free(commit->message);
    g_free(commit);
}
