/* Fuzzes the commands in a comment. */
#include "rules/gate/commands.h"
#include "rules/text.h"
#include "tests/fuzz/fuzz.h"

static guint count_commands(const char *comment)
{
    g_autoptr(GPtrArray) commands = mb_commands_read(comment);
    g_assert_cmpuint(commands->len, <=, MB_COMMANDS_PER_COMMENT);
    for (guint i = 0; i < commands->len; i++) {
        const MbSaid *said = commands->pdata[i];
        g_assert_nonnull(strcasestr(comment, said->name));
        g_assert_null(strpbrk(said->argument, "\r\n"));
    }
    return commands->len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *comment = fuzz_text(data, size);
    count_commands(comment);

    /* Neither a person's quote of the comment nor the bot's gives a command. */
    g_auto(GStrv) lines = g_strsplit_set(comment, "\r\n", -1);
    g_autofree char *joined = g_strjoinv("\n> ", lines);
    g_autofree char *quote = g_strconcat("> ", joined, NULL);
    g_autofree char *block = mb_text_block("", comment);
    g_assert_cmpuint(count_commands(quote), ==, 0);
    g_assert_cmpuint(count_commands(block), ==, 0);
    return 0;
}
