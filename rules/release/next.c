/* The line that follows another in a project's own rhythm, and the name of its branch. */
#include "rules/release/next.h"

#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS "._-/"

enum {
    MONTHS = 12,
    RECENT_LINES = 7,
    LONGEST_LEAP = 2, /* in years, or in majors */
    FIRST_SHORT_YEAR = 15,
    LAST_SHORT_YEAR = 99,
    FIRST_LONG_YEAR = 2000,
    LAST_LONG_YEAR = 2199,
};

/* The latest lines, newest first, each as two parts. */
typedef struct {
    MbNumber lines[RECENT_LINES];
    unsigned count;
} Past;

MbNumber mb_line_of(MbNumber number, unsigned depth)
{
    MbNumber line = { .count = depth };
    for (unsigned i = 0; i < MIN(depth, mb_line_depth(number)); i++)
        line.parts[i] = number.parts[i];
    return line;
}

unsigned mb_line_depth(MbNumber number)
{
    return number.count - (number.count > 0 && number.parts[number.count - 1] >= MB_PART_ANY);
}

static const char *find_digits(const char *text)
{
    return text + strcspn(text, DIGITS);
}

static MbNumber number_in(const char *example)
{
    return mb_number_parse(find_digits(example), SEPARATORS);
}

static Past recall(MbNumber current, const GPtrArray *examples)
{
    Past past = { { mb_line_of(current, 2) }, 1 };
    while (past.count < RECENT_LINES) {
        MbNumber best = { 0 };
        for (unsigned i = 0; i < examples->len; i++) {
            MbNumber number = number_in(examples->pdata[i]);
            MbNumber line = mb_line_of(number, 2);
            if (mb_line_depth(number) >= 2 && mb_number_compare(line, past.lines[past.count - 1]) < 0 &&
                (!mb_number_is_set(best) || mb_number_compare(line, best) > 0))
                best = line;
        }
        if (!mb_number_is_set(best))
            break;
        past.lines[past.count++] = best;
    }
    return past;
}

static bool has_long_year(MbNumber line)
{
    return line.parts[0] >= FIRST_LONG_YEAR && line.parts[0] <= LAST_LONG_YEAR;
}

static bool could_be_date(MbNumber line)
{
    bool has_year = has_long_year(line) || (line.parts[0] >= FIRST_SHORT_YEAR && line.parts[0] <= LAST_SHORT_YEAR);
    return has_year && line.parts[1] >= 1 && line.parts[1] <= MONTHS;
}

static uint32_t months_of(MbNumber line)
{
    return line.parts[0] * MONTHS + line.parts[1] - 1;
}

static uint32_t months_before(const Past *past, unsigned index)
{
    return months_of(past->lines[index]) - months_of(past->lines[index + 1]);
}

/* Returns the commonest gap in months, the latest among equals; or 0. */
static uint32_t usual_months(const Past *past)
{
    unsigned gaps = 0;
    while (gaps + 1 < past->count && could_be_date(past->lines[gaps + 1]) && months_before(past, gaps) <= 2 * MONTHS)
        gaps++;
    uint32_t usual = 0;
    unsigned most = 0;
    for (unsigned i = 0; i < gaps; i++) {
        unsigned alike = 0;
        for (unsigned j = 0; j < gaps; j++)
            alike += months_before(past, i) == months_before(past, j);
        if (alike > most) {
            most = alike;
            usual = months_before(past, i);
        }
    }
    return usual;
}

static bool has_padding(const GPtrArray *examples)
{
    for (unsigned i = 0; i < examples->len; i++)
        for (const char *dot = strstr(examples->pdata[i], ".0"); dot; dot = strstr(dot + 1, ".0"))
            if (g_ascii_isdigit(dot[2]))
                return true;
    return false;
}

/* 21.3 may be a month or a minor version. It takes more to show a calendar: padding, or steps that skip. */
static bool is_calendar(const Past *past, const GPtrArray *examples)
{
    for (unsigned i = 1; i < past->count; i++)
        if (past->lines[i].parts[0] + 1 >= past->lines[0].parts[0] && !could_be_date(past->lines[i]))
            return false;
    return could_be_date(past->lines[0]) &&
           (has_long_year(past->lines[0]) || has_padding(examples) || usual_months(past) > 1);
}

/* Whether the minor numbers count a year's releases (2024.1, 2024.2, 2025.1), and last year ended at this one. */
static bool ends_its_year(const Past *past)
{
    MbNumber current = past->lines[0];
    for (unsigned i = 1; i < past->count; i++)
        if (past->lines[i].parts[0] != current.parts[0])
            return past->lines[i].parts[0] + 1 == current.parts[0] && past->lines[i].parts[1] == current.parts[1] &&
                   past->lines[i - 1].parts[1] == 1 && i == current.parts[1];
    return false;
}

static MbNumber next_date(const Past *past)
{
    MbNumber current = past->lines[0];
    if (ends_its_year(past))
        return (MbNumber){ 2, { current.parts[0] + 1, 1 } };
    uint32_t step = usual_months(past);
    /* Such a count is no month, and its leap at the turn of the year no step. */
    for (unsigned i = 0; has_long_year(current) && i + 1 < past->count; i++)
        if (months_before(past, i) == 1)
            step = 1;
    if (step == 0)
        step = current.parts[1] % 2 == 0 && !has_long_year(current) ? 2 : 1;
    uint32_t months = months_of(current) + step;
    return (MbNumber){ 2, { months / MONTHS, months % MONTHS + 1 } };
}

static MbNumber next_count(const Past *past)
{
    const MbNumber *lines = past->lines;
    if (past->count > 1 && lines[0].parts[1] == 0 && lines[1].parts[1] == 0)
        return (MbNumber){ 2, { lines[0].parts[0] + 1, 0 } };
    bool is_steady = past->count > 2 && lines[0].parts[0] == lines[2].parts[0] &&
                     lines[0].parts[1] - lines[1].parts[1] == lines[1].parts[1] - lines[2].parts[1];
    uint32_t step = is_steady ? lines[0].parts[1] - lines[1].parts[1] : 1;
    return (MbNumber){ 2, { lines[0].parts[0], lines[0].parts[1] + step } };
}

MbNumber mb_line_next(MbNumber current, const GPtrArray *examples)
{
    if (current.count == 1)
        return (MbNumber){ 1, { current.parts[0] + 1 } };
    Past past = recall(current, examples);
    return mb_line_of(is_calendar(&past, examples) ? next_date(&past) : next_count(&past), current.count);
}

bool mb_line_is_slip(MbNumber current, MbNumber wanted, const GPtrArray *examples)
{
    if (current.count == 1)
        return false;
    bool leaps = wanted.parts[0] > current.parts[0] + LONGEST_LEAP;
    Past past = recall(current, examples);
    if (has_long_year(current) || !is_calendar(&past, examples))
        return leaps && wanted.count == 1;
    return wanted.count == 1 || wanted.parts[1] > MONTHS || (leaps && !has_long_year(wanted));
}

/* 25.12 does not show whether February is 02, so the first example with a small minor number decides. */
static bool pads_minor(MbNumber line, const GPtrArray *examples)
{
    for (unsigned i = 0; i < examples->len; i++) {
        const char *major = find_digits(examples->pdata[i]);
        MbNumber number = number_in(major);
        if (mb_line_depth(number) >= 2 && number.parts[1] < 10 && could_be_date(number) == could_be_date(line))
            return strspn(major + strspn(major, DIGITS) + 1, DIGITS) > 1;
    }
    Past past = recall(line, examples);
    return is_calendar(&past, examples) && !has_long_year(line);
}

static const char *find_number(const char *name, MbNumber number)
{
    for (const char *at = find_digits(name); *at; at = find_digits(at + strspn(at, DIGITS))) {
        MbNumber here = mb_number_parse(at, SEPARATORS);
        if (mb_line_depth(here) >= mb_line_depth(number) && mb_number_covers(number, here))
            return at;
    }
    return NULL;
}

char *mb_line_name(const char *like, MbNumber like_number, MbNumber line, const GPtrArray *examples)
{
    const char *at = find_number(like, like_number);
    if (!at)
        return NULL;
    GString *name = g_string_new_len(like, at - like);
    for (unsigned i = 0; i < mb_line_depth(like_number); i++) {
        if (i > 0)
            g_string_append_c(name, *at++);
        int width = (int)strspn(at, DIGITS);
        int padding = *at == '0' ? width : 1;
        g_string_append_printf(name, "%0*u", i == 1 && pads_minor(line, examples) ? 2 : padding, line.parts[i]);
        at += width;
    }
    return g_string_free(g_string_append(name, at), false);
}

char *mb_line_text(MbNumber line, const GPtrArray *examples)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < line.count; i++)
        g_string_append_printf(text, "%s%0*u", i ? "." : "", i == 1 && pads_minor(line, examples) ? 2 : 1,
                               line.parts[i]);
    return g_string_free(text, false);
}
