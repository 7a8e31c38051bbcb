package cli

import (
	"tapdeck/sources/marketo"
	"tapdeck/sources/pendo"
	"tapdeck/storage/query"
)

// A file that an older tapdeck wrote is read with today's models, also without a config.
func init() {
	query.RegisterModels(marketo.Models())
	query.RegisterModels(pendo.Models())
}
