package sources

// NestedOptions is Options whose keys may hold maps.
type NestedOptions interface {
	// IsMap reports whether the key holds a map.
	IsMap(key string) bool
	// Nested returns the map under a key, and its keys in order. Any other value there is a mistake.
	Nested(key string) (Options, []string)
}
