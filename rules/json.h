/* Bounds the memory that parsing JSON may take: jansson has no limit of its own, and `[{},{},…]` grows eightyfold. */
#pragma once

#include <stddef.h>

/* For a repository's files. A lock file of the largest size that is read weighs about 90 MiB. */
#define MB_JSON_FILE_COST_LIMIT ((size_t)128 << 20)

typedef struct {
    size_t cost; /* about what jansson would allocate, in bytes, apart from the texts */
    long depth;  /* of the deepest nesting */
} MbJsonWeight;

/* @json need not be valid. */
MbJsonWeight mb_json_weigh(const char *json, size_t size);
