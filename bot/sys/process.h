/* Runs another program: no shell, no input, none of our environment, and not for ever. */
#pragma once

#include "rules/error.h"

typedef struct {
    int exit_code;
    GString *out;
    GString *err;
} MbProcess;

void mb_process_clear(MbProcess *process);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbProcess, mb_process_clear)

/* Runs @argv, looked up in our PATH, until it exits. It sees PATH and the "NAME=value" entries of @environment; both
 * lists end in NULL. Any exit code is a result. Fails with MB_ERROR_SYSTEM if the program cannot start, dies of a
 * signal, prints more than 64 MiB or runs longer than @seconds. Past a limit it is killed along with its children. */
bool mb_process_run(const char *const *argv, const char *const *environment, int seconds, MbProcess *process,
                    GError **error);
