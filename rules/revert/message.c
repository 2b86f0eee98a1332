/* What a commit's message says about where its change came from, and about what it undoes. */
#include "rules/revert/message.h"

#include "rules/pattern.h"

bool mb_revert_is_revert(const char *message)
{
    static MbPattern *revert;
    mb_pattern_builtin(&revert,
                       "(?im)\\A(?:Merge pull request (?:'|.*\\s+))?(?:\\[[^\\]\\n]*\\] *)*(?:revert|reapply)\\b"
                       "|^[ \\t]*This reverts commit [0-9a-f]{7}|\\AMerge .*\\bmergebot/revert/",
                       MB_PATTERN_SEARCH);
    return mb_pattern_test(revert, message);
}
