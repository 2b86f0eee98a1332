/* Which CUDA compiler a GPU driver can work with. */
#pragma once

#include "rules/error.h"

/* Returns the requirement to block for Linux driver @version: `nvidia-cuda-nvcc-cu12>=12.5` for 550.54.14.
 * Fails with MB_ERROR_CONFIG. */
char *mb_cuda_requirement_for_driver(const char *version, GError **error);

/* Lends the oldest Linux driver of CUDA @major.@minor, or of the release before it if there was no such toolkit; NULL
 * for a release outside the known ones. */
const char *mb_cuda_get_oldest_driver(int major, int minor);
