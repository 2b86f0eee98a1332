/* Finds the packages on install lines. */
#include "rules/manifests/install.h"

#include <string.h>

#include "rules/manifests/spec.h"
#include "rules/pattern.h"

typedef struct {
    const char *program; /* a pattern; it takes in scripts such as `ci-pip-retry`, and variables such as `$PIP` */
    const char *verbs;
    const char *short_options; /* those that take a value */
    const char *long_options;
    MbSpecReader *read;
} Installer;

#define PROGRAM(names) "(?i)(^|[/_-])(" names ")([_-]retry)?(\\.exe|\\.sh)?$|^\\$\\{?(" names ")(_exe|_cmd|_bin)?\\}?$"

static const Installer installers[] = {
    { PROGRAM("pip[0-9.]*|uv"), " install add ", "rcetifCpPb",
      " abi allow-insecure-host branch build-constraint build-constraints cache-dir cert client-cert color config-file"
      " config-setting config-settings constraint constraints default-index directory editable exclude-newer"
      " exists-action extra extra-index-url find-links global-option group implementation index index-strategy"
      " index-url install-option keyring-provider link-mode log marker no-binary no-binary-package"
      " no-build-isolation-package no-build-package only-binary optional override overrides package platform prefix"
      " prerelease progress-bar project proxy python python-platform python-version refresh-package reinstall-package"
      " report requirement requirements resolution retries rev root root-user-action script src tag target timeout"
      " torch-backend trusted-host upgrade-package upgrade-strategy use-deprecated use-feature ",
      mb_spec_add_pip },
    { PROGRAM("conda|mamba|micromamba"), " install create ", "cnpfr",
      " channel channel-priority clone experimental file log-level name platform prefix rc-file repodata-fn revision"
      " root-prefix solver ssl-verify subdir ",
      mb_spec_add_conda },
};

bool mb_install_is_mentioned(const char *text)
{
    return strstr(text, "install") || strstr(text, "create") || strstr(text, "uv");
}

static const char *word_text(const GPtrArray *words, unsigned index)
{
    return index < words->len ? ((const MbShellWord *)words->pdata[index])->value->text->str : "";
}

static bool is_listed(const char *list, const char *word)
{
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return strstr(list, spaced) != NULL;
}

static bool takes_next_word(const Installer *installer, const char *option)
{
    if (option[1] == '-')
        return is_listed(installer->long_options, option + 2);
    const char *letter = strpbrk(option, installer->short_options);
    return letter && !letter[1];
}

/* Moves the dependency from its place in @word to its place in the file, and says how to keep it one word. */
static void place(MbDependency *dependency, const MbShellWord *word)
{
    const MbShellText *value = word->value;
    if (dependency->obstacle) {
        dependency->start = dependency->end = mb_shell_text_place(value, 0);
        return;
    }
    size_t length = dependency->end - dependency->start, last = dependency->end - 1;
    size_t end = mb_shell_text_place(value, last) + 1;
    size_t start = length ? mb_shell_text_place(value, dependency->start) : end;
    dependency->start = start;
    dependency->end = end;

    bool is_quoted = word->quoted->str[last] != ' ';
    if (end - start != length || (!is_quoted && word->has_quoting)) {
        dependency->obstacle = g_strdup("only a part of the word is quoted");
    } else if (!is_quoted && !value->quotes[0]) {
        dependency->obstacle = g_strdup("no kind of quote is left to put around it");
    } else if (!is_quoted) {
        dependency->unsafe = "<>| ";
        dependency->quote = value->quotes[0] == '"' ? "\"" : "'";
        dependency->word_start = mb_shell_text_place(value, 0);
        dependency->word_end = mb_shell_text_place(value, value->text->len - 1) + 1;
    }
}

/* Reads the words from *@at on, and moves it as far as it gets. Returns false if they ask @installer for something else
 * than to install. */
static bool read_arguments(const Installer *installer, const GPtrArray *words, unsigned *at, GPtrArray *dependencies)
{
    bool installs = false;
    for (; *at < words->len; (*at)++) {
        const char *text = word_text(words, *at);
        if (text[0] == '-') {
            *at += takes_next_word(installer, text);
        } else if (!installs) {
            installs = is_listed(installer->verbs, text);
            if (!installs && text[0] != '$')
                return false;
        } else {
            MbDependency *dependency = installer->read(dependencies, text);
            if (dependency)
                place(dependency, words->pdata[*at]);
        }
    }
    return installs;
}

static const Installer *find_installer(const char *word)
{
    static MbPattern *programs[G_N_ELEMENTS(installers)];
    for (size_t i = 0; i < G_N_ELEMENTS(installers); i++) {
        if (mb_pattern_search(&programs[i], installers[i].program, word))
            return &installers[i];
    }
    return NULL;
}

/* Whether a command that opens with @word may run the words that follow. */
static bool is_wrapper(const char *word)
{
    static MbPattern *wrapper;
    return mb_pattern_search(
        &wrapper,
        "(?i)^\\$|retry|(^|/)(sudo|doas|gosu|env|time|timeout|nice|nohup|exec|command|call|xargs|"
        "docker|podman|poetry|pipenv|pdm|hatch|pixi|travis_wait|py|(python|pypy)[0-9.]*)(\\.exe)?$",
        word);
}

static void read_command(const GPtrArray *words, void *dependencies)
{
    bool wrapped = false;
    unsigned read_to[G_N_ELEMENTS(installers)] = { 0 }; /* in vain: `$PIP $PIP $PIP` need not be read thrice */
    for (unsigned i = 0; i < words->len; i++) {
        const char *word = word_text(words, i);
        if (strchr(word, '=') || is_listed(" if then elif else while until do ! { ", word))
            continue;
        const Installer *installer = find_installer(word);
        unsigned *at = installer ? &read_to[installer - installers] : NULL;
        if (at && i >= *at) {
            *at = i + 1;
            if (read_arguments(installer, words, at, dependencies))
                return;
        }
        /* An installer is a wrapper too, in `uv pip install` and `conda run pip install`. */
        wrapped = wrapped || installer || is_wrapper(word);
        if (!wrapped || is_listed(" echo printf ", word))
            return;
    }
}

void mb_install_read(const MbShellText *script, GPtrArray *dependencies)
{
    mb_shell_visit(script, read_command, dependencies);
}
