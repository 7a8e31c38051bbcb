#include "cursor.h"

#include <string.h>

static int stopped(void *c) { return __atomic_load_n(&((cursor *)c)->stop, __ATOMIC_RELAXED); }

cursor *cursor_open(sqlite3 *db, sqlite3_stmt *statement) {
	cursor *c = calloc(1, sizeof *c);
	if (c) {
		c->statement = statement;
		sqlite3_progress_handler(db, 1000, stopped, c);
	}
	return c;
}

void cursor_stop(cursor *c) { __atomic_store_n(&c->stop, 1, __ATOMIC_RELAXED); }

void cursor_close(sqlite3 *db, cursor *c) {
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

int cursor_fetch(cursor *c, cell *cells, int most_rows, size_t enough_text) {
	int columns = sqlite3_column_count(c->statement);
	for (c->rows = c->text_length = 0; c->rows < most_rows && c->text_length < enough_text; c->rows++) {
		int status = sqlite3_step(c->statement);
		if (status != SQLITE_ROW) return status;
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
