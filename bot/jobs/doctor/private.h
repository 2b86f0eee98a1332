/* What the checks share. */
#pragma once

#include "bot/jobs/doctor.h"

/* Returns why this user can neither write to @path nor make it, or NULL. */
char *mb_doctor_find_obstacle(const char *path, bool is_directory);

/* Leaves a configuration in @project, whatever is wrong with the real one. @project is NULL if it could not be
 * fetched. */
void mb_doctor_check_config(MbProject *project, MbLocalFiles local, GPtrArray *findings);
