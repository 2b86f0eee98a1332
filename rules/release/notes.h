/* Decides what a release's notes tell. In this order: notes_gather.c makes an entry of each change, notes_sift.c drops
 * those that are no news, notes_groups.c sorts the rest under headings, and notes_text.c puts them into words. */
#pragma once

#include "rules/config.h"
#include "rules/objects.h"

/* A merged pull request, as the forge tells of it. All is borrowed. */
typedef struct {
    int64_t number;
    const char *title;
    const char *body;
    const char *author;
    const char *head;
    bool is_from_fork;
    const GPtrArray *labels;
} MbNotesPull;

/* The tables have commit ids in hex as their keys. What is made of the facts borrows from them. */
typedef struct {
    const MbConfig *config;
    MbOid tip;
    const GPtrArray *commits; /* the MbCommits of the tip that may be news, in any order */
    const GPtrArray
        *released;        /* MbCommits that earlier releases hold, each before its parents; some may be above too */
    GHashTable *left_out; /* the commits that a forward left out */
    GHashTable *pulls;    /* to the MbNotesPull that a commit merged or squashed, or was rebased with */
} MbNotesFacts;

/* One pull request, or one commit that came without any. */
typedef struct {
    const MbCommit *last;    /* the merge, or else its newest commit */
    GPtrArray *parts;        /* its MbCommits that are no merges, oldest first; never empty */
    GPtrArray *carriers;     /* the merges without a pull request that brought it, forwards aside */
    const MbNotesPull *pull; /* NULL where git alone tells of it */
    int64_t number;          /* of its pull request, or 0 */
    char *title;

    /* mb_notes_group fills in the rest, and takes the type off the title. */
    char *type; /* of a conventional commit, in lower case; or NULL */
    char *scope;
    bool is_breaking;
    char *warning;      /* the text of a `BREAKING CHANGE:` footer, or NULL */
    GPtrArray *authors; /* the login, or else the names that git has; borrowed */
} MbNotesEntry;

typedef struct {
    const char *heading;
    GPtrArray *entries; /* borrowed MbNotesEntries, oldest first; never empty */
} MbNotesGroup;

/* Returns the MbNotesEntries, oldest first. Forward merges and the chores of releasing make none. */
GPtrArray *mb_notes_gather(const MbNotesFacts *facts);

/* Removes from @entries what has been released, what a revert has cancelled, that revert, and second copies. */
void mb_notes_sift(GPtrArray *entries, const MbNotesFacts *facts);

/* Returns the MbNotesGroups, breaking changes first. @headings are MbNotesHeadings; with none, the usual ones apply. */
GPtrArray *mb_notes_group(GPtrArray *entries, const GPtrArray *headings);

/* The web addresses to which a pull request's number and a commit's id are appended; NULL without a forge. */
typedef struct {
    char *pulls;
    char *commits;
} MbNotesLinks;

/* Returns the address of the entry's pull request or commit, or NULL. */
char *mb_notes_link(const MbNotesEntry *entry, MbNotesLinks links);

/* Returns Markdown: a heading of level 2 for each group and for the MbPinRules in @blocks, and one line an entry. */
char *mb_notes_write(const GPtrArray *groups, const GPtrArray *blocks, MbNotesLinks links);
