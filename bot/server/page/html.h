/* Builds HTML in which only our own literals are markup. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct MbHtml MbHtml;

MbHtml *mb_html_new(void);

/* Frees it, and returns the page. */
char *mb_html_finish(MbHtml *html);

/* Appends the literal @markup, which may hold %s, %d, %lld and %%. Each %s, whatever its bytes, becomes one line of
 * text that is safe between tags and in a quoted attribute; NULL becomes nothing. */
void mb_html_add(MbHtml *html, const char *markup, ...) G_GNUC_PRINTF(2, 3);

/* Appends how long ago @time was, such as "3 hours", with the time itself as its title. */
void mb_html_add_age(MbHtml *html, int64_t time);

/* Appends @text: as a link if @url, which may be NULL, is on the forge at @site. */
void mb_html_add_forge_link(MbHtml *html, const char *site, const char *url, const char *text);

/* Appends a state's @word, in that state's colour. */
void mb_html_add_badge(MbHtml *html, const char *word);

/* Lends the CSS class of the colour that goes with a state's @word. */
const char *mb_html_get_tone(const char *word);
