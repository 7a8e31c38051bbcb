package marketo

import (
	"context"

	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
)

// emails leaves out the leads that are gone or have no address.
func (a *activities) emails(ctx context.Context, w sources.Watcher, ids []string) (map[string]string, error) {
	found := map[string]string{}
	byID := lookup{path: "/rest/v1/leads.json", permission: api.ReadLeads, by: "id", fields: []string{"id", "email"}}
	err := byID.each(ctx, a.client, w, ids, func(lead record) error {
		if email := lead.text("email"); email != "" {
			found[lead.text("id")] = email
		}
		return nil
	})
	return found, err
}
