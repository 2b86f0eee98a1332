/* Finds the packages on the install lines of pip, uv, conda, mamba and micromamba. */
#pragma once

#include "rules/manifests/format.h"
#include "rules/manifests/shell.h"

/* A quick test that spares most files the reading. */
bool mb_install_is_mentioned(const char *text);

void mb_install_read(const MbShellText *script, GPtrArray *dependencies);
