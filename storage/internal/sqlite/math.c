// SQLite's math functions, which go-sqlite3 compiles only under a build tag.
// What is no number, or outside a function's domain, gives null. SQLite stores NaN as that.
#include <math.h>
#include "functions.h"

static double natural_log(double x) { return x > 0 ? log(x) : NAN; }
static double decimal_log(double x) { return x > 0 ? log10(x) : NAN; }
static double binary_log(double x) { return x > 0 ? log2(x) : NAN; }
static double log_to_base(double base, double x) { return base > 1 ? natural_log(x) / log(base) : NAN; }
static double degrees(double x) { return x * (180 / M_PI); }
static double radians(double x) { return x * (M_PI / 180); }

typedef struct {
	const char *name;
	double (*of_one)(double), (*of_two)(double, double);
	int keeps_integers;
} formula;

static const formula formulas[] = {
	{"ceil", ceil, 0, 1}, {"ceiling", ceil, 0, 1}, {"floor", floor, 0, 1}, {"trunc", trunc, 0, 1},
	{"ln", natural_log}, {"log", decimal_log}, {"log10", decimal_log}, {"log2", binary_log}, {"log", 0, log_to_base},
	{"exp", exp}, {"sqrt", sqrt}, {"pow", 0, pow}, {"power", 0, pow}, {"mod", 0, fmod},
	{"sin", sin}, {"cos", cos}, {"tan", tan}, {"asin", asin}, {"acos", acos}, {"atan", atan}, {"atan2", 0, atan2},
	{"sinh", sinh}, {"cosh", cosh}, {"tanh", tanh}, {"asinh", asinh}, {"acosh", acosh}, {"atanh", atanh},
	{"degrees", degrees}, {"radians", radians}, {"pi"},
};

static void compute(sqlite3_context *context, int count, sqlite3_value **values) {
	const formula *f = sqlite3_user_data(context);
	double x[2];
	for (int i = 0; i < count; i++) {
		int type = sqlite3_value_numeric_type(values[i]);
		if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return;
		if (type == SQLITE_INTEGER && f->keeps_integers) {
			sqlite3_result_int64(context, sqlite3_value_int64(values[i]));
			return;
		}
		x[i] = sqlite3_value_double(values[i]);
	}
	sqlite3_result_double(context, count == 0 ? M_PI : count == 1 ? f->of_one(x[0]) : f->of_two(x[0], x[1]));
}

int add_math(sqlite3 *db) {
	int status = SQLITE_OK;
	for (const formula *f = formulas; status == SQLITE_OK && f < formulas + sizeof formulas / sizeof *f; f++) {
		status = sqlite3_create_function_v2(db, f->name, f->of_two ? 2 : f->of_one ? 1 : 0, PURE_FUNCTION, (void *)f, compute, 0, 0, 0);
	}
	return status;
}
