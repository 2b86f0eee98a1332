/* A lock that one process or thread holds at a time. The system releases it if its holder dies. */
#pragma once

#include "rules/error.h"

typedef struct MbLock MbLock;

/* Waits for the lock file at @path, making it if need be. Fails with MB_ERROR_SYSTEM. */
MbLock *mb_lock_take(const char *path, GError **error);

/* The same without waiting: stores NULL if another holds it. */
bool mb_lock_try(const char *path, MbLock **lock, GError **error);

void mb_lock_release(MbLock *lock);
