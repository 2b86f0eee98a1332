/* Follows what the installers in a log say, to the versions that they leave behind. */
#pragma once

#include "rules/triage/log.h"
#include "rules/triage/phrases.h"

typedef struct MbInstalls MbInstalls;

MbInstalls *mb_installs_new(void);
void mb_installs_free(MbInstalls *installs);
void mb_installs_read(MbInstalls *installs, const MbRunLine *line, unsigned phrases);

/* Returns the MbInstalleds, by scheme and name. */
GPtrArray *mb_installs_list(const MbInstalls *installs);
