/* What a branch's protection means for the merges that are to reach it. */
#include "rules/doctor/hop.h"

void mb_hop_judge(MbHopFacts hop, MbBypass bypass, GPtrArray *findings)
{
    g_autofree char *reason = NULL;
    MbWay way = mb_protection_choose_way(hop.target, hop.source, bypass, &reason);
    bool is_protected = hop.target->rules & ~MB_RULE_NO_MERGE_METHOD;

    if (way == MB_WAY_NONE) {
        mb_checkup_add(findings, MB_HEALTH_FAULT, "protection", "%s: no merge can land", hop.name);
        mb_checkup_advise(findings, "%s", reason);
    } else if (way == MB_WAY_PERSON) {
        mb_checkup_add(findings, MB_HEALTH_WARNING, "protection", "%s: a person has to merge each time: %s", hop.name,
                       reason);
        mb_checkup_advise(findings, "protect the source as the target is%s, or set forward.bypass to always",
                          hop.hides_rules ? " and make the bot an administrator" : "");
    } else if (is_protected && (hop.hides_rules || (hop.target->rules & MB_RULE_UNKNOWN))) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "protection",
                       "%s: the bot cannot read or does not know all of the target's rules, so the forge decides",
                       hop.name);
        mb_checkup_advise(findings, "see that they ask for neither linear history nor signed commits");
    } else if (way == MB_WAY_PUSH) {
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: %s", hop.name,
                       is_protected ? "the bot may bypass the target's rules" : "the target takes merges at once");
    } else {
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: waits for %s", hop.name, reason);
    }
}

void mb_hop_judge_head(const char *head, MbCover cover, GPtrArray *findings)
{
    if (cover == MB_COVER_NONE)
        return;
    if (cover == MB_COVER_BLOCKS)
        mb_checkup_add(findings, MB_HEALTH_FAULT, "protection", "a rule forbids pushing the bot's own branch %s", head);
    else
        mb_checkup_add(findings, MB_HEALTH_WARNING, "protection",
                       "a rule covers the bot's own branch %s, which it has to create, force and delete", head);
    mb_checkup_advise(findings, "narrow the rule's pattern so that it leaves out the bot's branches");
}
