/* What every libFuzzer target shares: its entry point, and the cutting of an input into texts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the input up to its first NUL, with no room to spare behind it: ASan then sees any read past the end. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_strndup((const char *)data, strnlen((const char *)data, size));
}

/* Returns exactly @count texts, or NULL if the input has too few @separators. The last takes all that is left. */
static inline GStrv fuzz_fields(const uint8_t *data, size_t size, const char *separator, guint count)
{
    g_autofree char *text = fuzz_text(data, size);
    g_auto(GStrv) fields = g_strsplit(text, separator, (gint)count);
    return g_strv_length(fields) == count ? g_steal_pointer(&fields) : NULL;
}
