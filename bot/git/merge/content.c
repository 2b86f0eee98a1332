/* Merges the three versions of one path: type, mode, then text. */
#include "bot/git/merge/content.h"

#include "bot/git/merge/anchors.h"
#include "bot/git/private.h"
#include "bot/git/tree.h"

enum {
    BINARY_PROBE = 8000 /* git looks this far for a NUL */
};

/* On real histories, the first comes closest to git's histogram. */
static const uint32_t ALGORITHMS[] = { GIT_MERGE_FILE_DIFF_PATIENCE, GIT_MERGE_FILE_DEFAULT,
                                       GIT_MERGE_FILE_DIFF_MINIMAL };

typedef struct {
    MbDriver driver;
    GBytes *base; /* the three may be NULL if the driver is binary */
    GBytes *target;
    GBytes *source;
} Texts;

static void texts_clear(Texts *texts)
{
    g_bytes_unref(texts->base);
    g_bytes_unref(texts->target);
    g_bytes_unref(texts->source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Texts, texts_clear)

bool mb_content_is_binary(GBytes *content)
{
    size_t size = g_bytes_get_size(content);
    return size > 0 && memchr(g_bytes_get_data(content, NULL), '\0', MIN(size, BINARY_PROBE));
}

static bool read_texts(const MbContentMerge *merge, const MbPathChange *change, Texts *texts, GError **error)
{
    if (!mb_sandbox_find_driver(merge->sandbox, change->path, &texts->driver, error))
        return false;
    const MbEntry entries[] = { change->base, change->sides[MB_SIDE_TARGET], change->sides[MB_SIDE_SOURCE] };
    GBytes **contents[] = { &texts->base, &texts->target, &texts->source };
    for (size_t i = 0; i < G_N_ELEMENTS(entries) && texts->driver != MB_DRIVER_BINARY; i++) {
        g_autoptr(GError) cause = NULL;
        *contents[i] = mb_entry_is_file(entries[i]) ? mb_blob_read(merge->repo, entries[i].id, MB_CONTENT_LIMIT, &cause)
                                                    : g_bytes_new_static("", 0);
        if (cause && cause->code != MB_ERROR_CONFIG)
            return mb_fail(error, MB_ERROR_GIT, "cannot merge '%s': %s", change->path, cause->message);
        if (!*contents[i] || mb_content_is_binary(*contents[i]))
            texts->driver = MB_DRIVER_BINARY;
    }
    return true;
}

static git_merge_file_input input_of(GBytes *content)
{
    return (git_merge_file_input){ .version = GIT_MERGE_FILE_INPUT_VERSION,
                                   .ptr = g_bytes_get_data(content, NULL),
                                   .size = g_bytes_get_size(content) };
}

/* Returns the merged text, which has conflict markers unless *clean. */
static GBytes *merge_texts(const Texts *texts, uint32_t algorithm, bool *clean, GError **error)
{
    const git_merge_file_input base = input_of(texts->base);
    const git_merge_file_input target = input_of(texts->target);
    const git_merge_file_input source = input_of(texts->source);
    const git_merge_file_options options = {
        .version = GIT_MERGE_FILE_OPTIONS_VERSION,
        .favor = texts->driver == MB_DRIVER_UNION ? GIT_MERGE_FILE_FAVOR_UNION : GIT_MERGE_FILE_FAVOR_NORMAL,
        .flags = algorithm,
    };
    g_auto(git_merge_file_result) result = { 0 };
    if (git_merge_file(&result, &base, &target, &source, &options) < 0) {
        mb_fail_git(error, "cannot merge a file");
        return NULL;
    }
    *clean = result.automergeable;
    return result.len > 0 ? g_bytes_new(result.ptr, result.len) : g_bytes_new_static("", 0);
}

static bool write_blob(MbRepo *repo, GBytes *content, MbOid *id, GError **error)
{
    return mb_object_write(repo, GIT_OBJECT_BLOB, g_bytes_get_data(content, NULL), g_bytes_get_size(content), id) ||
           mb_fail_git(error, "cannot write a merged file");
}

static MbMode merge_modes(const MbPathChange *change)
{
    MbMode target = change->sides[MB_SIDE_TARGET].mode;
    return target == change->base.mode ? change->sides[MB_SIDE_SOURCE].mode : target;
}

static bool merge_file(const MbContentMerge *merge, MbPathChange *change, GError **error)
{
    g_auto(Texts) texts = { 0 };
    if (!read_texts(merge, change, &texts, error))
        return false;
    if (texts.driver == MB_DRIVER_BINARY) {
        mb_change_clash(change, MB_CLASH_BINARY, "changed on both sides, and not to be merged as text");
        return true;
    }
    bool clean = false;
    g_autoptr(GBytes) merged = merge_texts(&texts, ALGORITHMS[0], &clean, error);
    if (!merged)
        return false;
    if (!clean && !merge->for_base) {
        mb_change_clash(change, MB_CLASH_CONTENT,
                        change->base.mode == MB_MODE_ABSENT ? "added on both sides" : "changed on both sides");
        return true;
    }
    if (!merge->changes->risk &&
        !mb_anchors_confirm(texts.base, texts.target, texts.source, merged, texts.driver == MB_DRIVER_UNION))
        mb_changes_note_risk(merge->changes, "both sides changed '%s' among lines that repeat or moved", change->path);
    change->result.mode = merge_modes(change);
    return write_blob(merge->repo, merged, &change->result.id, error);
}

bool mb_content_merge(const MbContentMerge *merge, MbPathChange *change, GError **error)
{
    MbEntry base = change->base;
    MbEntry target = change->sides[MB_SIDE_TARGET];
    MbEntry source = change->sides[MB_SIDE_SOURCE];
    if (mb_entry_equal(target, source) || mb_entry_equal(base, source))
        change->result = target;
    else if (mb_entry_equal(base, target))
        change->result = source;
    else if (target.mode == MB_MODE_ABSENT)
        mb_change_clash(change, MB_CLASH_DELETED, "deleted in the target and changed in the source");
    else if (source.mode == MB_MODE_ABSENT)
        mb_change_clash(change, MB_CLASH_DELETED, "changed in the target and deleted in the source");
    else if (!mb_entry_same_type(target, source))
        mb_change_clash(change, MB_CLASH_LAYOUT, "of a different type on each side");
    else if (target.mode == MB_MODE_SUBMODULE)
        mb_change_clash(change, MB_CLASH_SUBMODULE, "a submodule that both sides moved");
    else if (target.mode == MB_MODE_LINK)
        mb_change_clash(change, MB_CLASH_LAYOUT, "a symbolic link that both sides changed");
    else if (target.mode != source.mode && !mb_entry_is_file(base))
        mb_change_clash(change, MB_CLASH_LAYOUT, "added on both sides with different modes");
    else if (mb_oid_equal(target.id, source.id) || mb_oid_equal(base.id, source.id))
        change->result = (MbEntry){ merge_modes(change), target.id };
    else if (mb_oid_equal(base.id, target.id))
        change->result = (MbEntry){ merge_modes(change), source.id };
    else
        return merge_file(merge, change, error);
    return true;
}

bool mb_content_try_to_match(const MbContentMerge *merge, MbPathChange *change, MbEntry wanted, GError **error)
{
    if (!mb_entry_is_file(change->sides[MB_SIDE_TARGET]) || !mb_entry_is_file(change->sides[MB_SIDE_SOURCE]) ||
        (change->clash && change->clash_kind != MB_CLASH_CONTENT) || wanted.mode != merge_modes(change))
        return true;
    g_auto(Texts) texts = { 0 };
    if (!read_texts(merge, change, &texts, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(ALGORITHMS) && texts.driver != MB_DRIVER_BINARY; i++) {
        bool clean = false;
        g_autoptr(GBytes) merged = merge_texts(&texts, ALGORITHMS[i], &clean, error);
        MbOid id = { 0 };
        if (!merged || (clean && !write_blob(merge->repo, merged, &id, error)))
            return false;
        if (mb_oid_equal(id, wanted.id)) {
            change->result = wanted;
            change->clash = NULL;
            break;
        }
    }
    return true;
}
