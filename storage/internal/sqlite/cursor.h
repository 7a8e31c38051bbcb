#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "sqlite.h"

// cell is one value of a result.
typedef struct {
	uint32_t kind, length;
	// bits is the number, or the offset of the text.
	int64_t bits;
} cell;

// cursor is a query under way. It lives in C's memory, because SQLite keeps a pointer to it.
typedef struct {
	sqlite3_stmt *statement;
	int stop;
	// The last fetch gave this many rows, whose text is here.
	int rows;
	char *text;
	size_t text_length, text_room;
} cursor;

static int stopped(void *c) { return __atomic_load_n(&((cursor *)c)->stop, __ATOMIC_RELAXED); }

static cursor *cursor_open(sqlite3 *db, sqlite3_stmt *statement) {
	cursor *c = calloc(1, sizeof *c);
	if (c) {
		c->statement = statement;
		sqlite3_progress_handler(db, 1000, stopped, c);
	}
	return c;
}

// cursor_stop may be called from any thread.
static void cursor_stop(cursor *c) { __atomic_store_n(&c->stop, 1, __ATOMIC_RELAXED); }

static void cursor_close(sqlite3 *db, cursor *c) {
	sqlite3_progress_handler(db, 0, 0, 0);
	sqlite3_finalize(c->statement);
	free(c->text);
	free(c);
}

static int keep_text(cursor *c, sqlite3_value *value, cell *to) {
	const void *text = sqlite3_value_blob(value);
	to->length = sqlite3_value_bytes(value);
	to->bits = c->text_length;
	if (c->text_length + to->length > c->text_room) {
		size_t room = 2 * c->text_length + to->length;
		char *grown = realloc(c->text, room);
		if (!grown) return 0;
		c->text = grown;
		c->text_room = room;
	}
	if (to->length) memcpy(c->text + c->text_length, text, to->length);
	c->text_length += to->length;
	return 1;
}

// cursor_fetch stops early once it holds enough_text. It returns SQLITE_ROW if more may follow.
static int cursor_fetch(cursor *c, cell *cells, int columns, int most_rows, size_t enough_text) {
	for (c->rows = c->text_length = 0; c->rows < most_rows && c->text_length < enough_text; c->rows++) {
		int status = sqlite3_step(c->statement);
		if (status != SQLITE_ROW) return status;
		// Outside a transaction, the first step compiles the statement again if a table has changed.
		if (sqlite3_column_count(c->statement) != columns) return SQLITE_SCHEMA;
		for (int i = 0; i < columns; i++, cells++) {
			sqlite3_value *value = sqlite3_column_value(c->statement, i);
			double number;
			switch (cells->kind = sqlite3_value_type(value)) {
			case SQLITE_INTEGER:
				cells->bits = sqlite3_value_int64(value);
				break;
			case SQLITE_FLOAT:
				number = sqlite3_value_double(value);
				memcpy(&cells->bits, &number, sizeof number);
				break;
			case SQLITE_TEXT:
			case SQLITE_BLOB:
				if (!keep_text(c, value, cells)) return SQLITE_NOMEM;
			}
		}
	}
	return SQLITE_ROW;
}
