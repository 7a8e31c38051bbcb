-- One row per activity, with its lead's email in lower case. A merged lead's activities are its survivor's, and a deleted lead keeps its last email.
-- visitor_id is that of the visitor with the same email. Its coalesce keeps SQLite from reading all leads for each visitor.
-- Each part finds the lead first and then its activities by index, so that asking for one person reads only theirs.
{{- define "what" -}}
coalesce({{lastKnown "activity_types" "name" "a.activity_type_id"}}, 'Activity ' || a.activity_type_id, 'Activity')
    || coalesce(': ' || a.primary_attribute_value, '')
    || CASE lower({{field "a" "activities" "actionResult"}}) WHEN 'skipped' THEN ' (skipped)' WHEN 'failed' THEN ' (failed)' ELSE '' END
{{- end}}
{{- $emails := has "leads" "email"}}
{{- $email := print "lower(" (field "l" "leads" "email") ")"}}
{{- $merged := print "lower(coalesce(" (lastKnown "leads" "email" "s.survivor_id") ", " (lastKnown "leads" "email" "s.lead_id") "))"}}
{{- if $emails}}
WITH links AS MATERIALIZED (SELECT email, visitor_id FROM {{visitorByEmail}})
{{- end}}
SELECT NULL AS email, a.activity_date AS time, {{source}} AS source,
  {{template "what"}} AS what,
  a.lead_id, NULL AS visitor_id
FROM {{table "activities"}} a
WHERE {{if $emails}}{{range $i, $leads := liveAndDeleted "leads"}}{{if $i}}
  AND {{end}}NOT EXISTS (SELECT 1 FROM {{$leads}} WHERE id = a.lead_id){{end}}{{else}}1{{end}}
{{- if has "merged_leads"}}
  AND NOT EXISTS (SELECT 1 FROM {{table "merged_leads"}} WHERE lead_id = a.lead_id)
{{- end}}
{{- if $emails}}
UNION ALL
SELECT l.email, a.activity_date, {{source}},
  {{template "what"}},
  l.id, coalesce(k.visitor_id, NULL)
FROM ({{range $deleted, $leads := liveAndDeleted "leads"}}
  {{if $deleted}}UNION ALL {{end}}SELECT l.id, {{$email}} AS email FROM {{$leads}} l{{end}}
) l LEFT JOIN links k ON k.email = l.email
CROSS JOIN {{table "activities"}} a ON a.lead_id = l.id
{{- if has "merged_leads"}}
WHERE NOT EXISTS (SELECT 1 FROM {{table "merged_leads"}} WHERE lead_id = a.lead_id)
{{- end}}
{{- end}}
{{- if has "merged_leads"}}
UNION ALL
SELECT {{if $emails}}{{$merged}}{{else}}NULL{{end}}, a.activity_date, {{source}},
  {{template "what"}},
  s.survivor_id, {{if $emails}}coalesce(k.visitor_id, NULL){{else}}NULL{{end}}
FROM {{model "lead_survivors"}} s
{{- if $emails}}
LEFT JOIN links k ON k.email = {{$merged}}
{{- end}}
CROSS JOIN {{table "activities"}} a ON a.lead_id = s.lead_id
{{- end}}
