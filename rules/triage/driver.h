/* Finds XLA's warning that the GPU driver is older than ptxas, wherever its lines were wrapped. */
#pragma once

#include "rules/triage/phrases.h"

#define MB_DRIVER_TEXT_SIZE 256

/* All zeros at the start of a log. */
typedef struct {
    char cuda[16];                  /* the driver's CUDA version; empty until the warning was seen */
    char ptxas[16];                 /* may be empty */
    char installed[16];             /* the driver's own version, if nvidia-smi showed it */
    char line[MB_DRIVER_TEXT_SIZE]; /* the first of the warning, from its first words */
    bool is_collecting;
    size_t length;
    char text[MB_DRIVER_TEXT_SIZE]; /* since the warning's first words, without spaces */
} MbDriverWarning;

void mb_driver_warning_read(MbDriverWarning *warning, const MbRunLine *line, unsigned phrases);
void mb_driver_warning_finish(MbDriverWarning *warning);

/* Returns the driver version for a `cuda-driver` rule, or NULL if none is known for that release of CUDA. */
char *mb_driver_warning_choose_rule(const MbDriverWarning *warning);
