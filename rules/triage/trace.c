/* Reads the frames of Python's, pytest's and Node's tracebacks. */
#include "rules/triage/trace.h"

enum {
    MODULE_PARTS = 3 /* enough for google.cloud.storage */
};

void mb_trace_clear(MbTrace *trace)
{
    trace->count = 0;
    trace->has_own_frame = false;
    *trace->frame = *trace->source = '\0';
}

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

/* Returns what follows the last directory whose name ends in @name, or NULL. */
static const char *after_directory(const char *path, size_t length, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = length; i-- > size;)
        if (is_slash(path[i]) && path[i - 1] == name[size - 1] && memcmp(path + i - size, name, size) == 0)
            return path + i + 1;
    return NULL;
}

bool mb_module_from_path(const char *path, size_t length, MbModule *module)
{
    const char *at = after_directory(path, length, "site-packages");
    at = at ? at : after_directory(path, length, "dist-packages");
    module->is_npm = !at;
    if (!at && !(at = after_directory(path, length, "node_modules")))
        return false;
    size_t parts = !module->is_npm ? MODULE_PARTS : *at == '@' ? 2 : 1;
    size_t size = 0;
    for (; at < path + length && size < sizeof module->name - 1; at++) {
        bool is_in_name = g_ascii_isalnum(*at) || *at == '_' || (module->is_npm && strchr("@.-", *at));
        if (is_slash(*at) ? --parts == 0 : !is_in_name)
            break;
        module->name[size++] = (char)(is_in_name ? *at : module->is_npm ? '/' : '.');
    }
    module->name[size] = '\0';
    return size > 0;
}

static bool is_of_python_itself(const char *path, size_t length)
{
    return *path == '<' || memmem(path, length, "/lib/python", strlen("/lib/python")) ||
           memmem(path, length, "\\Lib\\", strlen("\\Lib\\")) || memmem(path, length, ".pyx", strlen(".pyx"));
}

static bool is_same_package(const MbModule *a, const MbModule *b)
{
    size_t i = 0;
    while (a->name[i] && a->name[i] != '.' && a->name[i] == b->name[i])
        i++;
    return a->name[i] == b->name[i] && strncmp(a->name, "google.", strlen("google.")) != 0;
}

/* Returns the path in `File "PATH", line 3`, or in pytest's `PATH:3: in name`, `PATH:3:` or `PATH:3: NameError`. */
static const char *find_python_path(const MbRunLine *line, size_t *length)
{
    const char *path = mb_after(line->text, "File \"");
    const char *end = path ? strchr(path, '"') : line->indent == 0 ? strstr(line->text, ".py:") : NULL;
    if (!end)
        return NULL;
    if (!path) {
        path = line->text;
        const char *number = end + strlen(".py:");
        const char *rest = g_ascii_isdigit(*number) ? mb_after(mb_after_digits(number), ":") : NULL;
        if (!rest || memchr(path, ' ', (size_t)(end - path)) ||
            (*rest && !mb_after(rest, " in ") && strchr(rest + 1, ' ')))
            return NULL;
    }
    *length = (size_t)(end - path);
    return path;
}

bool mb_trace_read_python(MbTrace *trace, const MbRunLine *line)
{
    size_t length = 0;
    const char *path = find_python_path(line, &length);
    if (!path)
        return false;
    MbModule module;
    if (mb_module_from_path(path, length, &module)) {
        if (trace->count == 0 || !is_same_package(&module, trace->modules)) {
            trace->count = MIN(trace->count + 1, MB_TRACE_DEPTH);
            memmove(trace->modules + 1, trace->modules, (trace->count - 1) * sizeof module);
        }
        trace->modules[0] = module;
    } else if (is_of_python_itself(path, length)) {
        return true;
    } else {
        trace->count = 0; /* what came before only called the project */
    }
    mb_copy_text(trace->frame, sizeof trace->frame, line->text, line->length);
    return true;
}

bool mb_trace_read_node(MbTrace *trace, const MbRunLine *line)
{
    const char *last = line->text + line->length - 1;
    if (line->indent == 0 || !mb_after(line->text, "at ") || (*last != ')' && *last != '{' && !g_ascii_isdigit(*last)))
        return false;
    if (trace->has_own_frame || strstr(line->text, "node:") || strstr(line->text, "<anonymous>)"))
        return true;
    if (!*trace->frame)
        mb_copy_text(trace->frame, sizeof trace->frame, line->text, line->length);
    MbModule module;
    if (!mb_module_from_path(line->text, line->length, &module))
        trace->has_own_frame = true;
    else if (trace->count < MB_TRACE_DEPTH &&
             (trace->count == 0 || !g_str_equal(module.name, trace->modules[trace->count - 1].name)))
        trace->modules[trace->count++] = module;
    return true;
}
