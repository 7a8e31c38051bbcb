#include "functions.h"
#include "_cgo_export.h"

static uintptr_t handle_of(sqlite3_context *context) { return (uintptr_t)sqlite3_user_data(context); }

static void call(sqlite3_context *context, int count, sqlite3_value **values) { callScalar(context, handle_of(context), values, count); }

// state_of is where a group keeps the handle of its Aggregate, or 0 before it has one.
static uintptr_t *state_of(sqlite3_context *context) {
	uintptr_t *state = sqlite3_aggregate_context(context, sizeof *state);
	if (!state) sqlite3_result_error_nomem(context);
	return state;
}

static void move(sqlite3_context *context, int count, sqlite3_value **values, int entering) {
	uintptr_t *state = state_of(context);
	if (state) moveAggregate(context, handle_of(context), state, values, count, entering);
}

static void report(sqlite3_context *context, int last) {
	uintptr_t *state = state_of(context);
	if (state && *state) reportAggregate(context, *state, last);
}

static void step(sqlite3_context *context, int count, sqlite3_value **values) { move(context, count, values, 1); }
static void inverse(sqlite3_context *context, int count, sqlite3_value **values) { move(context, count, values, 0); }
static void value(sqlite3_context *context) { report(context, 0); }
static void final(sqlite3_context *context) { report(context, 1); }
static void destroy(void *handle) { freeHandle((uintptr_t)handle); }

int add_scalar(sqlite3 *db, const char *name, int arguments, uintptr_t handle) {
	return sqlite3_create_function_v2(db, name, arguments, PURE_FUNCTION, (void *)handle, call, 0, 0, destroy);
}

int add_aggregate(sqlite3 *db, const char *name, int arguments, uintptr_t handle) {
	return sqlite3_create_window_function(db, name, arguments, PURE_FUNCTION, (void *)handle, step, final, value, inverse, destroy);
}
