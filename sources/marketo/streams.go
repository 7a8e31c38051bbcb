package marketo

import "tapdeck/sources"

func (c *client) streams() []sources.Stream {
	return []sources.Stream{c.leads(), c.activities()}
}
