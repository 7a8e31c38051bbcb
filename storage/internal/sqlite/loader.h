#include <stdint.h>

#include "sqlite.h"

enum { BIND_INT, BIND_FLOAT, BIND_TEXT, BIND_BLOB, END_ROW };

// binding is one parameter of a row, or the end of the row.
typedef struct {
	uint16_t kind, parameter;
	uint32_t length;
	// bits is the number, or the offset of the text.
	int64_t bits;
} binding;

// load_rows runs the statement once for each row and counts the rows that were new.
int load_rows(sqlite3 *db, sqlite3_stmt *statement, const binding *bindings, int count,
	const char *text, int shared_parameter, const char *shared, int shared_length, int64_t *inserted);
