/* Signs a text as git does, with ssh-keygen or gpg. */
#include "bot/sys/sign.h"

#include <string.h>

#include "bot/sys/files.h"
#include "bot/sys/process.h"

enum {
    KEY_SIZE_LIMIT = 1024 * 1024,
    NAME_LIMIT = 200, /* a key in base64 is longer */
    SECONDS = 120,    /* enough to touch a token, or to answer an agent */
};

/* Runs a program with the variables by which it finds its keys and its agent, and no others. */
static bool run(const char *const *argv, GError **error)
{
    static const char *const passed[] = { "HOME", "GNUPGHOME", "GPG_TTY", "SSH_AUTH_SOCK", "XDG_RUNTIME_DIR" };
    g_auto(GStrv) environment = g_new0(char *, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        if (g_getenv(passed[i]))
            environment = g_environ_setenv(environment, passed[i], g_getenv(passed[i]), true);

    g_auto(MbProcess) process = { 0 };
    if (!mb_process_run(argv, (const char *const *)environment, SECONDS, &process, error))
        return false;
    if (process.exit_code == 0)
        return true;
    g_autofree char *complaint = g_utf8_make_valid(g_strstrip(process.err->str), -1);
    return mb_fail(error, MB_ERROR_CONFIG, "%s says: %s; check the key, and give one with a passphrase to an agent",
                   argv[0], g_strdelimit(complaint, "\r\n", ' '));
}

/* The key goes into a keyring of its own, whose agent ends when the directory goes. */
static bool sign_with_imported(const char *key, const char *home, const char *input, const char *output, GError **error)
{
    return run((const char *[]){ "gpg", "--batch", "--homedir", home, "--import", "--", key, NULL }, error) &&
           run((const char *[]){ "gpg", "--batch", "--homedir", home, "--pinentry-mode", "error", "-abo", output, input,
                                 NULL },
               error);
}

static bool sign_file(const char *key, const char *directory, const char *input, const char *output, GError **error)
{
    if (!strchr(key, '/') && !g_file_test(key, G_FILE_TEST_EXISTS))
        return run((const char *[]){ "gpg", "--batch", "--local-user", key, "-abo", output, input, NULL }, error);
    g_autoptr(GBytes) content = mb_files_read(key, KEY_SIZE_LIMIT, error);
    if (!content)
        return false;
    if (g_bytes_get_size(content) > 0 && strstr(g_bytes_get_data(content, NULL), "-----BEGIN PGP "))
        return sign_with_imported(key, directory, input, output, error);
    return run((const char *[]){ "ssh-keygen", "-q", "-Y", "sign", "-n", "git", "-f", key, input, NULL }, error);
}

char *mb_sign(const char *key, const char *text, GError **error)
{
    if (strchr(key, '\n') || strstr(key, "PRIVATE KEY") ||
        (strlen(key) > NAME_LIMIT && !g_file_test(key, G_FILE_TEST_EXISTS))) {
        mb_fail(error, MB_ERROR_CONFIG, "the signing key is given by its content; put it in a file, and name that");
        return NULL;
    }
    g_autofree char *directory = mb_files_make_temporary_directory(error);
    if (!directory)
        return NULL;
    g_autofree char *input = g_build_filename(directory, "text", NULL);
    g_autofree char *output = g_strconcat(input, ".sig", NULL); /* ssh-keygen's choice */
    g_autoptr(GError) fault = NULL;
    char *signature = NULL;
    if (g_file_set_contents(input, text, -1, &fault) && sign_file(key, directory, input, output, &fault))
        g_file_get_contents(output, &signature, NULL, &fault);
    mb_files_remove_tree(directory);
    if (fault)
        mb_fail(error, fault->domain == MB_ERROR ? (MbErrorCode)fault->code : MB_ERROR_SYSTEM, "cannot sign: %s",
                fault->message);
    return signature;
}
