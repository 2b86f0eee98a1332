/* Tells ThreadSanitizer what GLib does. GLib is not built with it, and locks with futexes, so it would see neither the
 * order that a lock gives nor a change to a table. `make tsan` has the linker send our calls of each function here. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>
#include <time.h>

/* Declares real_NAME, which is GLib's, and wrap_NAME, which takes its place. */
#define WRAP(name) __typeof__(name) real_##name __asm__("__real_" #name), wrap_##name __asm__("__wrap_" #name)

/* --- Mutexes and conditions --- */

static void note_unlock(GMutex *mutex)
{
    __tsan_mutex_pre_unlock(mutex, 0);
    __tsan_mutex_post_unlock(mutex, 0);
}

static void note_lock(GMutex *mutex)
{
    __tsan_mutex_pre_lock(mutex, 0);
    __tsan_mutex_post_lock(mutex, 0, 0);
}

WRAP(g_mutex_lock);
void wrap_g_mutex_lock(GMutex *mutex)
{
    real_g_mutex_lock(mutex);
    note_lock(mutex);
}

WRAP(g_mutex_unlock);
void wrap_g_mutex_unlock(GMutex *mutex)
{
    note_unlock(mutex);
    real_g_mutex_unlock(mutex);
}

WRAP(g_cond_wait);
void wrap_g_cond_wait(GCond *cond, GMutex *mutex)
{
    note_unlock(mutex);
    real_g_cond_wait(cond, mutex);
    note_lock(mutex);
}

WRAP(g_cond_wait_until);
gboolean wrap_g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end)
{
    note_unlock(mutex);
    gboolean was_signalled = real_g_cond_wait_until(cond, mutex, end);
    note_lock(mutex);
    return was_signalled;
}

/* --- What is made once. Later callers take GLib's inline path: an atomic load from the address released here. --- */

WRAP(g_once_init_enter);
gboolean wrap_g_once_init_enter(volatile void *location)
{
    gboolean is_first = real_g_once_init_enter(location);
    __tsan_acquire((void *)location);
    return is_first;
}

WRAP(g_once_init_leave);
void wrap_g_once_init_leave(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    real_g_once_init_leave(location, result);
}

typedef struct {
    GOnce *once;
    GThreadFunc make;
    void *data;
} Making;

static void *make_and_release(void *data)
{
    const Making *making = data;
    void *result = making->make(making->data);
    __tsan_release((void *)&making->once->status);
    return result;
}

WRAP(g_once_impl);
void *wrap_g_once_impl(GOnce *once, GThreadFunc make, void *data)
{
    void *result = real_g_once_impl(once, make_and_release, &(Making){ once, make, data });
    __tsan_acquire((void *)&once->status);
    return result;
}

/* --- What GLib keeps under locks of its own, which no wrapper sees ---
 *
 * Only what these calls touch while they run is left out. They order nothing, so they hide no race around them. */

void AnnotateIgnoreWritesBegin(const char *file, int line); /* reads too */
void AnnotateIgnoreWritesEnd(const char *file, int line);

#define UNSEEN(statement)                                                                                              \
    do {                                                                                                               \
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                                                 \
        statement;                                                                                                     \
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                                                                   \
    } while (0)

#define WRAP_CACHED_TEXT(name, parameters, arguments)                                                                  \
    WRAP(name);                                                                                                        \
    const char *wrap_##name parameters                                                                                 \
    {                                                                                                                  \
        const char *text = NULL;                                                                                       \
        UNSEEN(text = real_##name arguments);                                                                          \
        return text;                                                                                                   \
    }

WRAP_CACHED_TEXT(g_get_user_cache_dir, (void), ())
WRAP_CACHED_TEXT(g_get_tmp_dir, (void), ())
WRAP_CACHED_TEXT(g_strerror, (int number), (number))

/* glibc has such a lock too. While TZ is unset, it copies the zone's name under it each time libgit2 asks the time. */
__attribute__((constructor)) static void settle_time_zone(void)
{
    g_setenv("TZ", "UTC0", FALSE);
    tzset();
}

/* --- Queues between threads: taking an item comes after putting it in --- */

WRAP(g_async_queue_push);
void wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    UNSEEN(real_g_async_queue_push(queue, item));
}

WRAP(g_async_queue_push_front);
void wrap_g_async_queue_push_front(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    UNSEEN(real_g_async_queue_push_front(queue, item));
}

WRAP(g_async_queue_timeout_pop);
void *wrap_g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    void *item = real_g_async_queue_timeout_pop(queue, timeout);
    if (item)
        __tsan_acquire(item);
    return item;
}

/* --- Counted references: whoever drops the last one comes after all the others --- */

static _Thread_local GDestroyNotify clear_box;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    clear_box(box);
}

WRAP(g_atomic_rc_box_release_full);
void wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    clear_box = clear;
    real_g_atomic_rc_box_release_full(box, acquire_and_clear);
}

/* --- Tables and arrays: each use counts as one of their first byte, so that an unguarded one is reported --- */

static void note_read(const void *container)
{
    (void)*(const volatile char *)container;
}

static void note_write(void *container)
{
    volatile char *byte = container;
    *byte = *byte;
}

WRAP(g_hash_table_lookup);
void *wrap_g_hash_table_lookup(GHashTable *table, const void *key)
{
    note_read(table);
    return real_g_hash_table_lookup(table, key);
}

WRAP(g_hash_table_contains);
gboolean wrap_g_hash_table_contains(GHashTable *table, const void *key)
{
    note_read(table);
    return real_g_hash_table_contains(table, key);
}

WRAP(g_hash_table_insert);
gboolean wrap_g_hash_table_insert(GHashTable *table, void *key, void *value)
{
    note_write(table);
    return real_g_hash_table_insert(table, key, value);
}

WRAP(g_hash_table_add);
gboolean wrap_g_hash_table_add(GHashTable *table, void *key)
{
    note_write(table);
    return real_g_hash_table_add(table, key);
}

WRAP(g_hash_table_remove);
gboolean wrap_g_hash_table_remove(GHashTable *table, const void *key)
{
    note_write(table);
    return real_g_hash_table_remove(table, key);
}

WRAP(g_ptr_array_add);
void wrap_g_ptr_array_add(GPtrArray *array, void *item)
{
    note_write(array);
    real_g_ptr_array_add(array, item);
}
