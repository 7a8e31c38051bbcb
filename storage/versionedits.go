package storage

import (
	"errors"
	"fmt"

	"tapdeck/storage/internal/file"
)

// repairVersions makes a table's versions usable again after an edit by hand. No source can refill them, so its history starts anew.
func (e *Edits) repairVersions(r *file.Record) error {
	name := r.Layout.Versions
	if name == "" || len(r.Layout.Key) == 0 {
		return nil
	}
	edit, err := file.VersionsEdit(e.conn, r)
	if err != nil {
		return err
	}
	if edit == "" {
		return file.IndexVersions(e.conn, r)
	}
	found, err := file.StructureOf(e.conn, name)
	if err := errors.Join(err, e.views.reclaimModels(name)); err != nil {
		return err
	}
	if !found.HoldsVersions(r.Layout.Key) {
		if err := file.UnindexVersions(e.conn, r.Name); err != nil {
			return err
		}
		// Anything else under that name is the user's, and stays.
		if found.Has(file.ValidFromColumn) || found.Has(file.ValidToColumn) {
			aside, err := moveAside(e.conn, name)
			if err != nil {
				return err
			}
			edit += " (its rows are kept in " + aside + ")"
		}
		r.Layout.Versions = ""
	}
	e.notices.add(fmt.Sprintf("%s, so the history of %s starts again with its next complete sync", edit, r.Name))
	if _, err := file.MakeVersions(e.conn, r); err != nil {
		return err
	}
	return errors.Join(file.IndexVersions(e.conn, r), storeRecord(e.conn, r), countVersions(e.conn, r), endHistory(e.conn, r.Name))
}
