/* The commands that people give in a pull request's comments. */
#include "rules/gate/commands.h"
#include "bot/jobs/comment.h"
#include "bot/jobs/gate/chores.h"
#include "bot/jobs/gate/look.h"
#include "rules/marker.h"
#include "rules/text.h"

enum {
    REFUSAL_LIMIT = 3, /* on one pull request: the forge rations the bot's writes */
    COMMAND_SECONDS = 24 * 60 * 60,
};

/* One command, being obeyed. Whatever needs saying goes into @reply. MB_ERROR_CONFIG refuses it, in plain text. */
typedef struct {
    MbLook *look;
    const MbComment *comment;
    const char *argument;
    bool is_writer;
    GString *reply;
} Command;

static bool run_merge(const Command *command, GError **error)
{
    static const struct {
        const char *word;
        MbMethod method;
    } methods[] = { { "", MB_METHOD_AUTO },
                    { "merge", MB_METHOD_MERGE },
                    { "nosquash", MB_METHOD_MERGE },
                    { "squash", MB_METHOD_SQUASH },
                    { "rebase", MB_METHOD_REBASE } };
    MbLook *look = command->look;
    const char *obstacle = mb_look_explain_unmergeable(look->pull);
    if (obstacle)
        return mb_fail(error, MB_ERROR_CONFIG, "%s", obstacle);
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (g_ascii_strcasecmp(command->argument, methods[i].word) != 0)
            continue;
        if (!mb_look_end_wish(look, NULL, error))
            return false;
        const MbComment *comment = command->comment;
        look->memory->wish = (MbWish){ .asker = g_strdup(comment->author),
                                       .comment = comment->id,
                                       .order = comment->order,
                                       .method = methods[i].method };
        return true;
    }
    return mb_fail(error, MB_ERROR_CONFIG, "it takes nosquash, squash or rebase, or nothing");
}

static bool run_hold(const Command *command, G_GNUC_UNUSED GError **error)
{
    GPtrArray *holders = command->look->memory->holders;
    if (!mb_names_find(holders, command->comment->author))
        g_ptr_array_add(holders, g_strdup(command->comment->author));
    return true;
}

static bool run_unhold(const Command *command, GError **error)
{
    MbLook *look = command->look;
    GPtrArray *holders = look->memory->holders;
    if (!command->is_writer) {
        const char *own = mb_names_find(holders, command->comment->author);
        return own ? g_ptr_array_remove(holders, (char *)own)
                   : mb_fail(error, MB_ERROR_CONFIG, "without write access, you can lift only your own hold");
    }
    g_ptr_array_set_size(holders, 0);
    g_autoptr(GPtrArray) deeds = NULL;
    for (guint i = 0; i < look->pull->labels->len; i++) {
        const char *label = look->pull->labels->pdata[i];
        if (!mb_names_find(look->project->config->gate.hold_labels, label))
            continue;
        if (!deeds && !(deeds = mb_forge_list_deeds(look->project->forge, look->pull, error)))
            return false;
        const MbDeed *deed = mb_deeds_find_last(deeds, MB_DEED_LABEL, label);
        bool is_later = deed && deed->order >= command->comment->order;
        if (!is_later && !mb_forge_remove_label(look->project->forge, look->pull, label, error))
            return false;
    }
    return true;
}

static bool run_retest(const Command *command, GError **error)
{
    return mb_chore_retest(command->look->project, command->look->pull, command->reply, error);
}

/* A head that is up to date is what was asked for, and may be the work of a look that was cut short. */
static bool run_update(const Command *command, GError **error)
{
    g_auto(MbAnswer) answer = { 0 };
    return mb_update_pull(command->look->project, command->look->pull, &answer, error) &&
           (answer.kind == MB_ANSWER_DONE || answer.kind == MB_ANSWER_NOT_YET ||
            mb_fail(error, MB_ERROR_CONFIG, "%s", answer.reason));
}

static bool run_forward(const Command *command, GError **error)
{
    command->look->outcome.wants_sync = true;
    return mb_chore_forward(command->look->project, command->look->pull, command->reply, error);
}

static bool run_block(const Command *command, GError **error)
{
    return mb_chore_block(command->look->project, command->look->pull, command->argument, command->reply, error);
}

static bool run_revert(const Command *command, GError **error)
{
    MbLook *look = command->look;
    look->outcome.wants_sync = true;
    return mb_chore_revert(look->project, look->pull, command->argument, command->comment->author, command->reply,
                           error);
}

static bool run_help(const Command *command, GError **error);

enum {
    FOR_AUTHOR = 1 << 0, /* the author may give it without write access */
    WHILE_OPEN = 1 << 1,
    LASTING = 1 << 2,  /* it counts however old the comment is */
    CAUTIOUS = 1 << 3, /* it counts in an edited comment too, since missing it is the greater harm */
};

typedef struct {
    const char *name;
    const char *arguments;
    const char *summary;
    unsigned traits;
    bool (*run)(const Command *command, GError **error);
} Row;

static const Row rows[] = {
    { "merge", " [nosquash, squash or rebase]", "Merges this head once its approvals and checks are in", WHILE_OPEN,
      run_merge },
    { "hold", "", "Stops the merge", FOR_AUTHOR | LASTING | CAUTIOUS, run_hold },
    { "unhold", "", "Lifts the holds; the author, only their own", FOR_AUTHOR | LASTING, run_unhold },
    { "retest", "", "Runs the failed jobs again", FOR_AUTHOR | WHILE_OPEN, run_retest },
    { "update", "", "Merges the base into this branch", FOR_AUTHOR | WHILE_OPEN, run_update },
    { "forward", "", "Merges the base branch down the chain", 0, run_forward },
    { "block", " REQUIREMENT REASON", "Proposes to keep those releases out of every manifest", 0, run_block },
    { "revert", " [--branch NAME] REASON", "Takes this merged pull request out of the branches that have it", 0,
      run_revert },
    { "help", "", "Shows this table", FOR_AUTHOR, run_help },
};

static bool run_help(const Command *command, G_GNUC_UNUSED GError **error)
{
    g_string_append(command->reply, "| Command | What it does | Who may |\n|---|---|---|\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        g_string_append_printf(command->reply, "| `/%s%s` | %s | write access%s |\n", rows[i].name, rows[i].arguments,
                               rows[i].summary, rows[i].traits & FOR_AUTHOR ? ", or the author" : "");
    return true;
}

static const Row *find_row(const MbSaid *said)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_str_equal(said->name, rows[i].name))
            return &rows[i];
    return NULL;
}

/* A comment that has been dealt with is new once more if, after an edit, it calls for caution. */
static char *key_of(const MbComment *comment, const GPtrArray *said)
{
    bool is_new_again = false;
    for (guint i = 0; comment->is_edited && i < said->len; i++) {
        const Row *row = find_row(said->pdata[i]);
        is_new_again |= row && (row->traits & CAUTIOUS);
    }
    return g_strdup_printf("%" G_GINT64_FORMAT "%s", comment->id, is_new_again ? "-edited" : "");
}

/* Returns the MbSaids of a comment that has a command of ours and has not been dealt with; else NULL. */
static GPtrArray *read_unheard(const MbLook *look, const MbComment *comment)
{
    g_autoptr(GPtrArray) said = mb_commands_read(comment->body);
    g_autofree char *key = key_of(comment, said);
    if (look->project->config->gate.commands == MB_SWITCH_OFF || g_hash_table_contains(look->memory->heard, key))
        return NULL;
    for (guint i = 0; i < said->len; i++)
        if (find_row(said->pdata[i]))
            return g_steal_pointer(&said);
    return NULL;
}

bool mb_look_has_unheard(const MbLook *look, const GPtrArray *comments)
{
    for (guint i = 0; i < comments->len; i++) {
        g_autoptr(GPtrArray) said = read_unheard(look, comments->pdata[i]);
        if (said)
            return true;
    }
    return false;
}

static bool obey(const Row *row, const Command *command, GError **error)
{
    if (!command->is_writer && !(row->traits & FOR_AUTHOR))
        return mb_fail(error, MB_ERROR_CONFIG, "it takes write access");
    if (command->comment->is_edited && !(row->traits & CAUTIOUS))
        return mb_fail(error, MB_ERROR_CONFIG, "the comment has been edited; write a new one");
    if ((row->traits & WHILE_OPEN) && command->look->pull->state != MB_PULL_OPEN)
        return mb_fail(error, MB_ERROR_CONFIG, "the pull request is not open");
    return row->run(command, error);
}

/* A command that cannot succeed is answered, so that it does not hold up those after it. A passing fault fails the
 * look, and the comment is dealt with when that is tried again. */
static bool obey_or_refuse(const Row *row, const Command *command, bool *all_obeyed, GError **error)
{
    const MbLook *look = command->look;
    g_autoptr(GError) fault = NULL;
    bool obeyed = obey(row, command, &fault);
    if (!obeyed && ((fault->code != MB_ERROR_CONFIG && fault->code != MB_ERROR_FORGE) ||
                    mb_forge_get_new_name(look->project->forge))) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    g_autofree char *what = g_strdup_printf("/%s by %s", row->name, command->comment->author);
    look->hooks.record(look->hooks.data, what, obeyed ? "obeyed" : "refused",
                       obeyed ? command->argument : fault->message, look->pull->url);
    if (!obeyed) {
        g_autofree char *reason = mb_text_prose(fault->message);
        g_string_append_printf(command->reply, "`/%s` was not carried out: %s\n", row->name, reason);
    }
    if (command->reply->len > 0 && !g_str_has_suffix(command->reply->str, "\n\n"))
        g_string_append_c(command->reply, '\n');
    *all_obeyed &= obeyed;
    return true;
}

/* An author without write access gets one reply, edited in place, however much they write. */
static bool answer(const Command *command, bool all_obeyed, GError **error)
{
    const MbLook *look = command->look;
    g_autofree char *marker = g_strdup_printf(MB_REPLY_MARKER, command->is_writer ? command->comment->id : 0);
    return (command->reply->len == 0 ||
            mb_comment_keep(look->project->forge, look->pull, command->reply->str, marker, error)) &&
           mb_forge_react(look->project->forge, command->comment->id, all_obeyed, error);
}

static bool hear(MbLook *look, const MbComment *comment, const GPtrArray *said, GError **error)
{
    MbForge *forge = look->project->forge;
    const char *self = mb_forge_get_self(forge, error);
    MbRight right = MB_RIGHT_NONE;
    if (!self || !mb_look_read_right(look, comment->author, &right, error))
        return false;
    /* The bot may share a person's account, so its own words are known by their marker. */
    if (g_ascii_strcasecmp(comment->author, self) == 0 && strstr(comment->body, MB_MARKER_OPENING))
        return true;
    bool is_old = comment->time < g_get_real_time() / G_USEC_PER_SEC - COMMAND_SECONDS;
    if (right < MB_RIGHT_WRITE && !g_str_equal(comment->author, look->pull->author))
        return is_old || look->memory->refusals++ >= REFUSAL_LIMIT || mb_forge_react(forge, comment->id, false, error);

    g_autoptr(GString) reply = g_string_new(NULL);
    Command command = { .look = look, .comment = comment, .is_writer = right >= MB_RIGHT_WRITE, .reply = reply };
    bool all_obeyed = true;
    for (guint i = 0; i < said->len; i++) {
        const Row *row = find_row(said->pdata[i]);
        command.argument = ((const MbSaid *)said->pdata[i])->argument;
        if (row && (!is_old || (row->traits & LASTING)) && !obey_or_refuse(row, &command, &all_obeyed, error))
            return false;
    }
    return is_old || answer(&command, all_obeyed, error);
}

bool mb_look_hear(MbLook *look, bool *has_heard, GError **error)
{
    for (guint i = 0; i < look->comments->len; i++) {
        const MbComment *comment = look->comments->pdata[i];
        g_autoptr(GPtrArray) said = read_unheard(look, comment);
        if (!said)
            continue;
        if (!hear(look, comment, said, error))
            return false;
        g_hash_table_add(look->memory->heard, key_of(comment, said));
        *has_heard = true;
        if (!mb_look_save(look, error))
            return false;
    }
    return true;
}
