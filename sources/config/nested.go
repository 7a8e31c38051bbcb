package config

import "tapdeck/sources"

func (s *section) IsMap(key string) bool {
	_, isMap := s.get(key).(map[string]any)
	return isMap
}

func (s *section) Nested(key string) (sources.Options, []string) {
	nested := s.section(key)
	return nested, nested.keys()
}
