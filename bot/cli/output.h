/* Shows results to people and to scripts. */
#pragma once

#include "bot/cli/command.h"
#include "bot/jobs/result.h"

/* A JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
json_t *mb_output_text(const char *text);
json_t *mb_output_texts(const GPtrArray *texts);

/* Prints a line on stdout, or adds to "results". Its signature suits a job's callback: @invocation is one. */
void mb_output_result(const MbResult *result, void *invocation);

MbExit mb_exit_for_error(MbErrorCode code);

/* The gravest exit code among the MbResults. */
MbExit mb_exit_for_results(const GPtrArray *results);

/* The same where a proposal is what was asked for, and so needs no person in the sense of the exit status. */
MbExit mb_exit_for_proposals(const GPtrArray *results);

/* Whether stdout is a terminal on which colour is wanted. */
bool mb_output_has_colour(void);
