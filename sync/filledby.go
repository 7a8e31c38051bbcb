package sync

import (
	"tapdeck/sources"
	"tapdeck/storage"
)

// ReachedAsBefore reports, without a call, that nothing in the way to a source's account has changed since it filled the file.
func ReachedAsBefore(saved storage.Saved, name string, src sources.Source) bool {
	memory := sources.NewScratch(saved.Memory[name])
	for key, way := range map[string]string{identityMemory: src.Identity, accessMemory: src.Access} {
		if noted := sources.Recall(memory, key, access{}); noted != (access{}) && noted != noted.through(way) {
			return false
		}
	}
	noted := sources.Recall(memory, accessMemory, access{})
	for stream, hash := range sources.Recall(memory, streamAccessMemory, map[string]string{}) {
		if way, configured := src.StreamAccess[stream]; configured && hash != noted.through(way).Hash {
			return false
		}
	}
	return true
}
