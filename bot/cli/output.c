/* Shows results to people and to scripts. */
#include "bot/cli/output.h"

#include <stdio.h>
#include <unistd.h>

#include "bot/sys/environment.h"
#include "rules/text.h"

json_t *mb_output_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *mb_output_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, mb_output_text(texts->pdata[i]));
    return array;
}

static json_t *result_to_json(const MbResult *result)
{
    json_t *object = json_object();
    json_object_set_new(object, "source", mb_output_text(result->source));
    json_object_set_new(object, "target", mb_output_text(result->target));
    json_object_set_new(object, "status", json_string(mb_status_get_name(result->status)));
    json_object_set_new(object, "commit", mb_output_text(mb_oid_is_set(result->commit) ? result->commit.hex : NULL));
    json_object_set_new(object, "pull_request", result->pull_number ? json_integer(result->pull_number) : json_null());
    json_object_set_new(object, "url", mb_output_text(result->pull_url));
    json_object_set_new(object, "reason", mb_output_text(result->reason));
    json_object_set_new(object, "conflicts", mb_output_texts(result->conflicts));
    if (result->commands)
        json_object_set_new(object, "commands", mb_output_text(result->commands));
    if (result->stale)
        json_object_set_new(object, "stale", result_to_json(result->stale));
    return object;
}

bool mb_output_has_colour(void)
{
    return isatty(STDOUT_FILENO) && !mb_environment_get("NO_COLOR", NULL) &&
           !g_str_equal(mb_environment_get("TERM", "dumb"), "dumb");
}

static const char *colour_of(MbStatus status)
{
    switch (status) {
    case MB_STATUS_UP_TO_DATE:
        return "\033[2m";
    case MB_STATUS_MERGED:
    case MB_STATUS_RESOLVED:
        return "\033[32m";
    case MB_STATUS_WAITING:
    case MB_STATUS_PROPOSED:
        return "\033[33m";
    case MB_STATUS_AGAIN:
    case MB_STATUS_CONFLICT:
    case MB_STATUS_FAILED:
        break;
    }
    return "\033[31m";
}

static void print_result(const MbResult *result)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "%s -> %s", result->source, result->target);
    if (mb_oid_is_set(result->commit))
        g_string_append_printf(text, "  %.10s", result->commit.hex);
    g_string_append_printf(text, "  %s", result->reason);
    if (result->pull_url)
        g_string_append_printf(text, "  %s", result->pull_url);

    bool in_colour = mb_output_has_colour();
    g_autofree char *line = mb_text_line(text->str);
    printf("%s%-10s%s  %s\n", in_colour ? colour_of(result->status) : "", mb_status_get_name(result->status),
           in_colour ? "\033[0m" : "", line);

    if (result->commands && result->status == MB_STATUS_CONFLICT && !result->pull_url) {
        g_auto(GStrv) commands = g_strsplit(result->commands, "\n", -1);
        printf("\nTo repair it:\n");
        for (char **command = commands; *command && **command; command++) {
            g_autofree char *shown = mb_text_line(*command);
            printf("    %s\n", shown);
        }
    }
    if (result->stale)
        print_result(result->stale);
    fflush(stdout);
}

void mb_output_result(const MbResult *result, void *invocation)
{
    const MbInvocation *self = invocation;
    if (self->json)
        json_array_append_new(json_object_get(self->output, "results"), result_to_json(result));
    else
        print_result(result);
}

MbExit mb_exit_for_error(MbErrorCode code)
{
    return code == MB_ERROR_CONFIG ? MB_EXIT_USAGE : MB_EXIT_FAILED;
}

MbExit mb_exit_for_results(const GPtrArray *results)
{
    MbExit gravest = MB_EXIT_DONE;
    for (guint i = 0; i < results->len; i++) {
        const MbResult *result = results->pdata[i];
        if (result->status == MB_STATUS_FAILED)
            gravest = MAX(gravest, mb_exit_for_error(result->fault));
        else if (result->status == MB_STATUS_PROPOSED || result->status == MB_STATUS_CONFLICT)
            gravest = MAX(gravest, MB_EXIT_NEEDS_PERSON);
    }
    return gravest;
}

MbExit mb_exit_for_proposals(const GPtrArray *results)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++)
        if (((const MbResult *)results->pdata[i])->status != MB_STATUS_PROPOSED)
            g_ptr_array_add(others, results->pdata[i]);
    return mb_exit_for_results(others);
}
