/* One release of a package, as its registry tells of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *version;
    int64_t time; /* of its first file; 0 if the registry does not say */
    bool is_yanked;
} MbPackageRelease;
