package cli

import (
	"tapdeck/sources/marketo"
	"tapdeck/sources/pendo"
	"tapdeck/storage"
)

// A file that an older tapdeck wrote is read with today's models, also without a config.
func init() {
	storage.RegisterModels(marketo.Models())
	storage.RegisterModels(pendo.Models())
}
