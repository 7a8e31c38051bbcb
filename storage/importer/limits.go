package importer

import "tapdeck/internal/show"

const (
	maxColumns = 2000
	// maxFields is Excel's width, to which it may pad a row.
	maxFields    = 16384
	maxRowBytes  = 16 << 20
	maxNameBytes = 10_000
	// maxTypedBytes is the longest text that is tried as a number, a date or an address.
	maxTypedBytes = 1000

	// maxPartBytes is for a sheet and for the shared texts, unpacked.
	maxPartBytes = 4 << 30
	// maxElementBytes is for one cell or text, of which Excel allows 32,767 characters.
	maxElementBytes = 4 << 20
	maxDepth        = 64
	maxSheets       = 10_000
	// maxRowNumber is well past Excel's 1,048,576.
	maxRowNumber = 4_000_000
	// Excel allows 65,490 formats, of 255 characters.
	maxFormats, maxFormatBytes = 500_000, 2000

	// A file may expand to freeBytes plus maxGrowth times its size. A cell counts cellBytes besides its text.
	freeBytes, maxGrowth, cellBytes = 256 << 20, 200, 8
	// freeXMLBytes is freeBytes for what is unpacked, which takes far longer to read.
	freeXMLBytes = 64 << 20
)

// budget keeps the cost of an import in proportion to its file, in which a few bytes can stand for a long text or many empty cells.
type budget struct{ free, fileBytes, spent int64 }

func (b *budget) spend(bytes int64) error {
	b.spent += bytes
	return b.check(0)
}

// check refuses a cost that is still to come.
func (b *budget) check(bytes int64) error {
	if limit := b.free + maxGrowth*b.fileBytes; bytes > limit-b.spent {
		return refuse("remove long repeated texts and far-off cells, or save the sheet as CSV UTF-8",
			"the file expands past the limit of %s for a file of %s", show.Bytes(limit), show.Bytes(b.fileBytes))
	}
	return nil
}

func pastLimit(format string, args ...any) error {
	return refuse("save the sheet as CSV UTF-8", "the workbook is past the limit of "+format, args...)
}
