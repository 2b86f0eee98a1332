/* Checks a set-up without changing it. Each check adds MbCheckResults, and none stops the others. */
#pragma once

#include "bot/jobs/project.h"
#include "rules/doctor/checkup.h"

/* How the operator has the bot sign in. A part that is unset or broken is NULL. */
typedef struct {
    bool has_server; /* some setting that only a server reads is given */
    char *site;
    MbForgeKind kind;
    GStrv owners;
    char *token;
    char *app_id; /* with its key, instead of a token */
    char *app_key;
    bool is_broken; /* credentials are named, but cannot be read */
} MbSetup;

void mb_setup_clear(MbSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSetup, mb_setup_clear)

/* git, and the cache directory. */
void mb_doctor_check_machine(GPtrArray *findings);

/* The operator's settings: from the variables and from @settings_file, which may be NULL. Fills in @setup. */
void mb_doctor_check_setup(const char *settings_file, MbSetup *setup, GPtrArray *findings);

typedef struct {
    const char *config_file; /* stands in for the default branch's; may be NULL */
    const char *work_tree;   /* may be NULL */
} MbLocalFiles;

/* All that concerns the repository at @place, of which only the address is known so far. */
void mb_doctor_check_repository(const MbSetup *setup, MbPlace *place, MbLocalFiles local, GPtrArray *findings);
