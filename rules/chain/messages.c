/* Which branches the message of a merge commit names. */
#include "rules/chain/messages.h"

#include "rules/pattern.h"

#define NAME "[^\\s'\"`:]*[^\\s'\"`:.,)]"
#define QUOTE "['\"`]?"
#define OWNER "(?:[\\w.-]+:|origin/|upstream/|refs/heads/)?"
#define SOURCE QUOTE OWNER "(?<source>" NAME ")" QUOTE
#define TARGET QUOTE OWNER "(?<target>" NAME ")" QUOTE
#define INTO " (?:up |forward )?(?:into|to|->|=>|→) (?:branch )?" TARGET
#define BOT "(?:auto(?:matic|mated)?|forward)[- ]?(?:branch )?merge"

/* The first that matches decides. */
static struct {
    const char *pattern;
    bool automatic;
    MbPattern *compiled;
} forms[] = {
    { "(?m)^Mergebot-Forward: (?<source>\\S+) into (?<target>\\S+)", .automatic = true },
    /* A bot's title: as the subject, or below the subject that GitHub wrote. */
    { "(?i)\\A(?:Merge pull request .*\\s+)?(?:\\[[\\w-]+\\] )?\\[?" BOT
      "\\]?:? (?:of |from )?(?:branch )?" SOURCE INTO,
      .automatic = true },
    { "\\AMerge pull request #\\d+ from [^/\\s]+/(?<source>\\S+?)-merge-up-into-(?<target>\\S+)_\\w+",
      .automatic = true },
    { "\\AMerge pull request #\\d+ from [^/\\s]+/(?<source>\\S+)", .automatic = false },
    { "\\AMerge pull request (?:'.*' \\([#!]\\d+\\)|#\\d+ in \\S+) from " SOURCE INTO, .automatic = false },
    { "\\AMerged in " SOURCE " \\(pull request", .automatic = false },
    { "\\AMerge remote(?:-tracking)? branch '(?:refs/)?(?:remotes/)?[^/']+/(?<source>[^']+)'(?:" INTO ")?",
      .automatic = false },
    { "(?i)\\A(?:\\[[\\w -]+\\] |\\w+(?:\\(\\w+\\))?: )?Merge[ds]?(?:[- ]up)? (?:from )?(?:branch )?" SOURCE
      "(?: of \\S+)?(?:" INTO ")?",
      .automatic = false },
};

MbMergeNames mb_merge_names_read(const char *message)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const MbPattern *pattern = mb_pattern_builtin(&forms[i].compiled, forms[i].pattern, MB_PATTERN_SEARCH);
        g_autoptr(MbMatch) match = mb_pattern_match(pattern, message, NULL);
        if (match)
            return (MbMergeNames){ mb_match_group(match, "source"), mb_match_group(match, "target"),
                                   forms[i].automatic };
    }
    return (MbMergeNames){ 0 };
}

void mb_merge_names_clear(MbMergeNames *names)
{
    g_clear_pointer(&names->source, g_free);
    g_clear_pointer(&names->target, g_free);
}
