/* Git's objects as plain values, so that rules can speak of them without libgit2. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MB_OID_LENGTH 40

/* An object id in lower-case hex, passed by value. All zero bytes mean "none". */
typedef struct {
    char hex[MB_OID_LENGTH + 1];
} MbOid;

#define MB_NO_OID ((MbOid){ "" })

static inline bool mb_oid_is_set(MbOid id)
{
    return id.hex[0] != '\0';
}

static inline bool mb_oid_equal(MbOid a, MbOid b)
{
    return strcmp(a.hex, b.hex) == 0;
}

/* Returns the id that @text spells in full, or none (for NULL too). */
MbOid mb_oid_parse(const char *text);

typedef enum {
    MB_MODE_ABSENT = 0,
    MB_MODE_TREE = 0040000,
    MB_MODE_FILE = 0100644,
    MB_MODE_EXECUTABLE = 0100755,
    MB_MODE_LINK = 0120000,
    MB_MODE_SUBMODULE = 0160000,
} MbMode;

/* What a tree holds at one path. */
typedef struct {
    MbMode mode;
    MbOid id;
} MbEntry;

static inline bool mb_entry_equal(MbEntry a, MbEntry b)
{
    return a.mode == b.mode && mb_oid_equal(a.id, b.id);
}

static inline bool mb_entry_is_file(MbEntry entry)
{
    return entry.mode == MB_MODE_FILE || entry.mode == MB_MODE_EXECUTABLE;
}

typedef struct {
    char *path;
    MbEntry entry;
} MbFile;

/* Returns an empty array of MbFile, which owns its elements. */
GPtrArray *mb_files_new(void);
void mb_files_add(GPtrArray *files, const char *path, MbEntry entry);

/* A branch or a tag, by its short name, with the commit that it leads to. */
typedef struct {
    char *name;
    MbOid commit;
} MbRef;

/* One side of a merge: a branch, whose name is borrowed, as it was observed. */
typedef struct {
    const char *name;
    MbOid tip;
} MbTip;

/* Returns an empty array of MbRef, which owns its elements. */
GPtrArray *mb_refs_new(void);
void mb_refs_add(GPtrArray *refs, const char *name, MbOid commit);

typedef struct {
    char *name;
    char *email;
    int64_t time; /* seconds since the epoch */
} MbPerson;

/* Its texts are whatever bytes the author wrote: not always UTF-8. */
typedef struct {
    MbOid id;
    MbOid tree;
    MbOid *parents;
    size_t parent_count;
    MbPerson author;
    MbPerson committer;
    char *subject;
    char *message; /* whole, the subject included */
} MbCommit;

void mb_commit_free(MbCommit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbCommit, mb_commit_free)
