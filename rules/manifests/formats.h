/* The formats that manifest.c knows, each in a file of its own. */
#pragma once

#include "rules/manifests/format.h"

extern const MbFormat mb_format_requirements;
