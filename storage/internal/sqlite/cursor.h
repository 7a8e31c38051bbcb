#include <stdint.h>
#include <stdlib.h>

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

cursor *cursor_open(sqlite3 *db, sqlite3_stmt *statement);
// cursor_fetch stops early once it holds enough_text. It returns SQLITE_ROW if more may follow.
int cursor_fetch(cursor *c, cell *cells, int most_rows, size_t enough_text);
// cursor_stop may be called from any thread.
void cursor_stop(cursor *c);
void cursor_close(sqlite3 *db, cursor *c);
