-- One row per lead, with when it was created and the source and status that it has now. Deleted and merged leads are left out.
-- An empty source or status reads (none), and one that is not fetched is null.
{{- define "or_none"}}{{if has "leads" .}}coalesce(nullif(CAST({{field "l" "leads" .}} AS TEXT), ''), '(none)'){{else}}NULL{{end}}{{end}}
SELECT {{field "l" "leads" "email"}} AS email, {{field "l" "leads" "createdAt"}} AS created_at,
  {{template "or_none" "leadSource"}} AS source, {{template "or_none" "leadStatus"}} AS status, l.id AS lead_id
FROM {{table "leads"}} l WHERE {{during (field "l" "leads" "createdAt")}}
