/* The peak memory of a measuring tool. */
#pragma once

#include <glib.h>
#include <string.h>

/* getrusage would count the process that started this one. */
static inline gint64 peak_kilobytes(void)
{
    static const char KEY[] = "VmHWM:";
    g_autofree char *status = NULL;
    const char *line = g_file_get_contents("/proc/self/status", &status, NULL, NULL) ? strstr(status, KEY) : NULL;
    return line ? g_ascii_strtoll(line + strlen(KEY), NULL, 10) : -1;
}
