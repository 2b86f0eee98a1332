/* The formats that manifest.c knows, each in a file of its own. */
#pragma once

#include "rules/manifests/format.h"

extern const MbFormat mb_format_requirements;
extern const MbFormat mb_format_pyproject;
extern const MbFormat mb_format_setup_cfg;
extern const MbFormat mb_format_setup_py;
extern const MbFormat mb_format_package_json;
extern const MbFormat mb_format_pom;
extern const MbFormat mb_format_conda_environment;
extern const MbFormat mb_format_conda_recipe;
extern const MbFormat mb_format_conda_variants;
extern const MbFormat mb_format_rapids;
extern const MbFormat mb_format_dockerfile;
extern const MbFormat mb_format_workflow;
extern const MbFormat mb_format_script;
