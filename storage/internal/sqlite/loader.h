#include <stdint.h>
#include <string.h>

#include "sqlite.h"

enum { BIND_INT, BIND_FLOAT, BIND_TEXT, BIND_BLOB, END_ROW };
enum { SHARED_PARAMETER = 1 };

// binding is one parameter of a row, or the end of the row.
typedef struct {
	uint16_t kind, parameter;
	// bits is the number, or the offset of the text in its high half and the length in its low.
	int64_t bits;
} binding;

// These can be set only before SQLite's first use. Counting its memory would cost it a lock on every
// allocation. A sort works in pieces of at least so many pages, and otherwise of the cache's size.
__attribute__((constructor)) static void configure(void) {
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	sqlite3_config(SQLITE_CONFIG_PMASZ, 16u);
}

typedef struct {
	const char *table;
	int64_t inserted;
} tally;

static void count_insert(void *into, int change, const char *schema, const char *table, long long rowid) {
	tally *t = into;
	t->inserted += change == SQLITE_INSERT && sqlite3_stricmp(table, t->table) == 0;
}

// load_rows takes a multiple of rows_per_step rows. Each one's parameters come stride after the last's.
static int load_rows(sqlite3 *db, sqlite3_stmt *statement, int rows_per_step, int stride, const binding *bindings, int count,
	const char *text, const char *shared, int shared_length, const char *table, int64_t *inserted) {
	tally counted = {table, 0};
	sqlite3_update_hook(db, count_insert, &counted);
	int offset = 0;
	int status = SQLITE_OK;
	double number;
	for (const binding *b = bindings; b < bindings + count && status == SQLITE_OK; b++) {
		uint32_t start = (uint64_t)b->bits >> 32, length = (uint32_t)b->bits;
		switch (b->kind) {
		case BIND_INT:
			status = sqlite3_bind_int64(statement, offset + b->parameter, b->bits);
			break;
		case BIND_FLOAT:
			memcpy(&number, &b->bits, sizeof number);
			status = sqlite3_bind_double(statement, offset + b->parameter, number);
			break;
		case BIND_TEXT:
			// A null pointer would bind NULL, not empty text.
			status = sqlite3_bind_text(statement, offset + b->parameter, length ? text + start : "", length, SQLITE_STATIC);
			break;
		case BIND_BLOB:
			status = sqlite3_bind_blob(statement, offset + b->parameter, text + start, length, SQLITE_STATIC);
			break;
		case END_ROW:
			if ((offset += stride) == rows_per_step * stride) {
				sqlite3_bind_text(statement, SHARED_PARAMETER, shared, shared_length, SQLITE_STATIC);
				sqlite3_step(statement);
				status = sqlite3_reset(statement);
				sqlite3_clear_bindings(statement);
				offset = 0;
			}
		}
	}
	// No pointer into Go's memory may outlive this call.
	sqlite3_clear_bindings(statement);
	sqlite3_update_hook(db, 0, 0);
	*inserted += counted.inserted;
	return status;
}
