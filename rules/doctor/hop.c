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
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: lands at once%s", hop.name,
                       is_protected ? ", by the bot's right to bypass the rules" : "");
    } else {
        mb_checkup_add(findings, MB_HEALTH_OK, "protection", "%s: waits for %s", hop.name, reason);
    }
}
