// Functions for SQL. A handle is a cgo.Handle, which SQLite frees with the connection.
#pragma once

#include <stdint.h>
#include "sqlite.h"

enum { PURE_FUNCTION = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS };

int add_scalar(sqlite3 *db, const char *name, int arguments, uintptr_t handle);
int add_aggregate(sqlite3 *db, const char *name, int arguments, uintptr_t handle);
int add_math(sqlite3 *db);
