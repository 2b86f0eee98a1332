/* Reads the text around a match for signs that it is meant to stay at its version. */
#include "rules/release/context.h"

#include "rules/pattern.h"

enum {
    WINDOW = 300, /* bytes, each way */
};

static bool is_followed_by(MbPattern **cache, const char *source, const char *text, const MbMention *mention)
{
    g_autofree char *after = g_strndup(text + mention->start, WINDOW);
    return mb_pattern_search(cache, source, after);
}

bool mb_context_has_checksum(const char *text, const MbMention *mention)
{
    static MbPattern *checksum;
    return is_followed_by(&checksum,
                          "(?i)^(?:\\S*@sha256:|.*(?:\\\\\\s*)?--hash=|"
                          "\\S*\\.(?:t?gz|xz|bz2|zip|whl)\\b.*\\n\\W*(?:sha\\d+|md5|url_hash|checksum)\\b)",
                          text, mention);
}

bool mb_context_looks_back(const char *text, const MbMention *mention)
{
    static MbPattern *opening;
    static MbPattern *closing;
    const size_t length = MIN(mention->start, WINDOW);
    g_autofree char *before = g_strndup(text + mention->start - length, length);
    return mb_pattern_search(
               &opening,
               "(?i)(?:\\b(?:since|until|before|as\\s+of|prior\\s+to|(?:start|beginn)ing\\s+(?:with|from|in)|"
               "(?:new|added|introduced|fixed|changed|deprecated|removed|renamed|dropped)\\s+in|"
               "(?:upgrad|migrat)\\w+\\s+from)[\\s#*`\"']+[\\w@./-]+?(?:[-@:]|==) ?v?|"
               "\\bdeprecat\\w*\\([^()]*|<oldVersion>(?:(?!</oldVersion>)[\\s\\S])*|"
               "(?m:^)[ \\t\"']*(?:[\\w-]+[-_])?(?:old|prev|previous|baseline)(?:[-_][\\w-]+)?[\"']? *[=:].*)\\z",
               before) ||
           is_followed_by(&closing,
                          "(?i)^[\\w.+-]*+[`\"'*,]* (?:(?:or|and) (?:later|newer|above|higher|earlier|older|below)|"
                          "had|was|(?:is )?the last)\\b",
                          text, mention);
}

bool mb_context_names_archive(const char *text, const MbMention *mention)
{
    static MbPattern *archive;
    return is_followed_by(&archive, "^[\\w.+-]*\\.(?:[jwa]ar|tar|tgz|zip|whl|gem|crate|deb|rpm)\\b", text, mention);
}
