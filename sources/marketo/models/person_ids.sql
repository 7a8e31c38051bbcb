-- Each lead's email in lower case, by which people_timeline finds the same person in other sources.
{{if has "leads" "email" -}}
{{range $deleted, $leads := liveAndDeleted "leads"}}{{if $deleted}}
UNION ALL {{end -}}
SELECT lower({{field "l" "leads" "email"}}) AS email, l.id AS lead_id, NULL AS visitor_id, {{$deleted}} AS deleted
FROM {{$leads}} l
{{- end}}
{{- else -}}
SELECT NULL AS email, NULL AS lead_id, NULL AS visitor_id, 0 AS deleted WHERE 0
{{- end}}
