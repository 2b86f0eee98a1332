/* Tells a wrong pull request number from a fault of the forge. */
#pragma once

#include "bot/forge/forge.h"

/* Whether the forge says that there is no such pull request. False if it cannot be asked. */
bool mb_forge_lacks_pull(MbForge *forge, int64_t number);
