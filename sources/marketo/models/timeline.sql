-- One row per activity, with its lead's email in lower case. A merged lead's activities are its survivor's.
-- Each part finds the lead first and then its activities by index, so that asking for one person reads only theirs.
{{- define "what" -}}
coalesce({{if has "activity_types"}}(SELECT name FROM {{table "activity_types"}} WHERE id = a.activity_type_id), {{end}}'Activity ' || a.activity_type_id, 'Activity')
    || coalesce(': ' || a.primary_attribute_value, '')
    || CASE lower({{field "a" "activities" "actionResult"}}) WHEN 'skipped' THEN ' (skipped)' WHEN 'failed' THEN ' (failed)' ELSE '' END
{{- end}}
{{- $emails := has "leads" "email"}}
SELECT NULL AS email, a.activity_date AS time, {{source}} AS source,
  {{template "what"}} AS what,
  a.lead_id, NULL AS visitor_id
FROM {{table "activities"}} a
WHERE {{if $emails}}NOT EXISTS (SELECT 1 FROM {{table "leads"}} WHERE id = a.lead_id){{else}}1{{end}}
{{- if has "merged_leads"}}
  AND NOT EXISTS (SELECT 1 FROM {{table "merged_leads"}} WHERE lead_id = a.lead_id)
{{- end}}
{{- if $emails}}
UNION ALL
SELECT lower({{field "l" "leads" "email"}}), a.activity_date, {{source}},
  {{template "what"}},
  l.id, NULL
FROM {{table "leads"}} l CROSS JOIN {{table "activities"}} a ON a.lead_id = l.id
{{- if has "merged_leads"}}
WHERE NOT EXISTS (SELECT 1 FROM {{table "merged_leads"}} WHERE lead_id = a.lead_id)
{{- end}}
{{- end}}
{{- if has "merged_leads"}}
UNION ALL
SELECT {{if $emails}}lower(coalesce({{field "l" "leads" "email"}}, {{field "gone" "leads" "email"}})){{else}}NULL{{end}}, a.activity_date, {{source}},
  {{template "what"}},
  s.survivor_id, NULL
FROM {{model "lead_survivors"}} s
{{- if $emails}}
LEFT JOIN {{table "leads"}} l ON l.id = s.survivor_id
LEFT JOIN {{table "leads"}} gone ON gone.id = s.lead_id
{{- end}}
CROSS JOIN {{table "activities"}} a ON a.lead_id = s.lead_id
{{- end}}
