#include <stdint.h>
#include <string.h>

#include "sqlite.h"

enum { BIND_INT, BIND_FLOAT, BIND_TEXT, BIND_BLOB, END_ROW };

// binding is one parameter of a row, or the end of the row.
typedef struct {
	uint16_t kind, parameter;
	uint32_t length;
	// bits is the number, or the offset of the text.
	int64_t bits;
} binding;

// Counting its memory would cost SQLite a lock on every allocation. This can be set only before its first use.
__attribute__((constructor)) static void count_no_memory(void) { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

static int load_rows(sqlite3 *db, sqlite3_stmt *statement, const binding *bindings, int count,
	const char *text, int shared_parameter, const char *shared, int shared_length, int64_t *inserted) {
	int status = SQLITE_OK;
	double number;
	for (const binding *b = bindings; b < bindings + count && status == SQLITE_OK; b++) {
		switch (b->kind) {
		case BIND_INT:
			status = sqlite3_bind_int64(statement, b->parameter, b->bits);
			break;
		case BIND_FLOAT:
			memcpy(&number, &b->bits, sizeof number);
			status = sqlite3_bind_double(statement, b->parameter, number);
			break;
		case BIND_TEXT:
			// A null pointer would bind NULL, not empty text.
			status = sqlite3_bind_text(statement, b->parameter, b->length ? text + b->bits : "", b->length, SQLITE_STATIC);
			break;
		case BIND_BLOB:
			status = sqlite3_bind_blob(statement, b->parameter, text + b->bits, b->length, SQLITE_STATIC);
			break;
		case END_ROW:
			sqlite3_bind_text(statement, shared_parameter, shared, shared_length, SQLITE_STATIC);
			// An upsert that updates leaves the last rowid alone.
			sqlite3_set_last_insert_rowid(db, INT64_MIN);
			sqlite3_step(statement);
			status = sqlite3_reset(statement);
			*inserted += sqlite3_last_insert_rowid(db) != INT64_MIN;
			sqlite3_clear_bindings(statement);
		}
	}
	// No pointer into Go's memory may outlive this call.
	sqlite3_clear_bindings(statement);
	return status;
}
