/* The numbers of a version (1.2.3) or of a line of versions (1.2, 1.x), and their order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MB_NUMBER_PARTS 4
#define MB_PART_ANY (UINT32_MAX - 1) /* the x of 1.x */
#define MB_PART_NEXT UINT32_MAX      /* the next of 1.next, which follows 1.x */

/* Passed by value. All zero, (MbNumber){ 0 }, means "unknown". */
typedef struct {
    unsigned count;
    uint32_t parts[MB_NUMBER_PARTS];
} MbNumber;

static inline bool mb_number_is_set(MbNumber number)
{
    return number.count > 0;
}

/* Reads the number that opens @text (which may be NULL), with any of @separators between its parts, and ignores the
 * rest: "25.10.0-SNAPSHOT" is 25.10.0. */
MbNumber mb_number_parse(const char *text, const char *separators);

/* Orders by number. A line comes after all that it covers (1.3 < 1.x < 2.0), and 1.2 equals 1.2.x. */
int mb_number_compare(MbNumber a, MbNumber b);

/* Whether @version belongs to @line: 1.2 covers 1.2.3, and 1.2.0 covers 1.2. A "next" line covers its whole series. */
bool mb_number_covers(MbNumber line, MbNumber version);

/* Whether both are known and @a comes before @b, with neither covering the other. */
bool mb_number_precedes(MbNumber a, MbNumber b);

/* The first two parts alone. */
MbNumber mb_number_minor_line(MbNumber number);
