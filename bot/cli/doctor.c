/* `mergebot doctor`. */
#include "bot/jobs/doctor.h"

#include <stdio.h>

#include "bot/cli/drawing.h"
#include "bot/cli/output.h"

enum {
    HEALTH_WIDTH = 9,
    TOPIC_WIDTH = 15,
};

static char *settings_file;

static const GOptionEntry options[] = {
    { "settings", 0, 0, G_OPTION_ARG_FILENAME, &settings_file, "Also check the server's settings in FILE", "FILE" },
    G_OPTION_ENTRY_NULL,
};

static const MbLook looks[] = {
    [MB_HEALTH_OK] = { "ok", MB_INK_GOOD },
    [MB_HEALTH_UNKNOWN] = { "unknown", MB_INK_FAINT },
    [MB_HEALTH_WARNING] = { "warning", MB_INK_PENDING },
    [MB_HEALTH_FAULT] = { "fault", MB_INK_BAD },
};

static void draw_finding(const MbCheckResult *finding)
{
    mb_draw(looks[finding->health].ink, HEALTH_WIDTH, "%s", looks[finding->health].word);
    mb_draw(MB_INK_BOLD, TOPIC_WIDTH, "%s", finding->topic);
    mb_draw(MB_INK_PLAIN, 0, "%s", finding->text);
    putchar('\n');
    if (finding->mend) {
        mb_draw(MB_INK_PLAIN, 0, "%*s-> %s", HEALTH_WIDTH + TOPIC_WIDTH, "", finding->mend);
        putchar('\n');
    }
}

static MbExit report(MbInvocation *invocation, const GPtrArray *findings)
{
    int counts[G_N_ELEMENTS(looks)] = { 0 };
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const MbCheckResult *finding = findings->pdata[i];
        counts[finding->health]++;
        json_array_append_new(list, json_pack("{s:s, s:s, s:o, s:o}", "status", looks[finding->health].word, "topic",
                                              finding->topic, "text", mb_output_text(finding->text), "mend",
                                              mb_output_text(finding->mend)));
        if (!invocation->json)
            draw_finding(finding);
    }
    json_object_set_new(invocation->output, "findings", list);
    int faults = counts[MB_HEALTH_FAULT];
    int warnings = counts[MB_HEALTH_WARNING];
    if (!invocation->json)
        printf("\n%d fault%s, %d warning%s, %d unknown.\n", faults, mb_plural(faults), warnings, mb_plural(warnings),
               counts[MB_HEALTH_UNKNOWN]);
    return faults ? MB_EXIT_NEEDS_PERSON : MB_EXIT_DONE;
}

static MbExit run(MbInvocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) findings = mb_checkup_new();
    g_auto(MbSetup) setup = { 0 };
    mb_rate_limit_set_patience(0);
    mb_doctor_check_machine(findings);
    mb_doctor_check_setup(settings_file, &setup, findings);

    g_auto(MbPlace) place = { 0 };
    g_autoptr(GError) fault = NULL;
    if (invocation->repo && !setup.site) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "repository", "the broken settings do not tell its forge");
    } else if (mb_invocation_find_url(invocation, setup.site, &place, &fault)) {
        g_autofree char *work_tree = mb_invocation_find_work_tree(invocation);
        mb_doctor_check_repository(&setup, &place, (MbLocalFiles){ invocation->config_file, work_tree }, findings);
    } else if (setup.has_server && !invocation->directory) {
        mb_checkup_add(findings, MB_HEALTH_UNKNOWN, "repository", "none is named, so the credentials were not tried");
        mb_checkup_advise(findings, "give --repo OWNER/NAME");
    } else {
        g_propagate_error(error, g_steal_pointer(&fault));
        return MB_EXIT_USAGE;
    }
    return report(invocation, findings);
}

const MbCommand mb_command_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Check the configuration, the credentials and the branches' rules",
    .examples = "  mergebot doctor                                        check this clone\n"
                "  mergebot doctor --repo acme/app --settings server.yml  check it as the server sees it",
    .options = options,
    .run = run,
};
