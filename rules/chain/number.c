/* The numbers of a version or of a line of versions, and their order. */
#include "rules/chain/number.h"

#include <string.h>

#define DIGIT_LIMIT 9

MbNumber mb_number_parse(const char *text, const char *separators)
{
    MbNumber number = { 0 };
    while (text && number.count < MB_NUMBER_PARTS) {
        size_t digits = strspn(text, "0123456789");
        if (digits > DIGIT_LIMIT)
            return (MbNumber){ 0 };
        if (digits == 0) {
            if (number.count > 0 && g_ascii_tolower(*text) == 'x')
                number.parts[number.count++] = MB_PART_ANY;
            else if (number.count > 0 && g_str_has_prefix(text, "next"))
                number.parts[number.count++] = MB_PART_NEXT;
            break;
        }
        number.parts[number.count++] = (uint32_t)g_ascii_strtoull(text, NULL, 10);
        text = text[digits] && strchr(separators, text[digits]) ? text + digits + 1 : NULL;
    }
    return number;
}

static uint32_t part_or(MbNumber number, unsigned index, uint32_t missing)
{
    return index < number.count ? number.parts[index] : missing;
}

int mb_number_compare(MbNumber a, MbNumber b)
{
    for (unsigned i = 0; i < MB_NUMBER_PARTS; i++) {
        uint32_t left = part_or(a, i, MB_PART_ANY);
        uint32_t right = part_or(b, i, MB_PART_ANY);
        if (left != right)
            return left < right ? -1 : 1;
    }
    return 0;
}

bool mb_number_covers(MbNumber line, MbNumber version)
{
    for (unsigned i = 0; i < line.count && line.parts[i] < MB_PART_ANY; i++)
        if (line.parts[i] != part_or(version, i, 0))
            return false;
    return mb_number_is_set(line) && mb_number_is_set(version);
}

bool mb_number_precedes(MbNumber a, MbNumber b)
{
    return mb_number_is_set(a) && mb_number_is_set(b) && mb_number_compare(a, b) < 0 && !mb_number_covers(a, b) &&
           !mb_number_covers(b, a);
}

MbNumber mb_number_minor_line(MbNumber number)
{
    number.count = MIN(number.count, 2);
    return number;
}
