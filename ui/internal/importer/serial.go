// Package importer loads a CSV, TSV or Excel file into a table of the user's own.
package importer

import "github.com/xuri/excelize/v2"

// excelTime reads a count of days as Excel does.
var excelTime = excelize.ExcelDateToTime
