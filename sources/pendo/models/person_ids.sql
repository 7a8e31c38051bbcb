-- Each visitor's email in lower case, by which people_timeline finds the same person in other sources.
-- An anonymous visitor's id is left out, since it names nobody.
{{- define "ids"}}{{if has . "visitorId"}}
  UNION SELECT DISTINCT {{field "e" . "visitorId"}} FROM {{table .}} e{{end}}{{end}}
{{if has "visitors" -}}
{{range $deleted, $visitors := liveAndDeleted "visitors"}}{{if $deleted}}
UNION ALL {{end -}}
SELECT {{template "email"}} AS email, NULL AS lead_id,
  iif(v.visitor_id GLOB '_PENDO_T_*', NULL, v.visitor_id) AS visitor_id, {{$deleted}} AS deleted
FROM {{$visitors}} v
{{- end}}
{{- else -}}
SELECT lower(trim(id)) AS email, NULL AS lead_id, id AS visitor_id, 0 AS deleted
FROM (
  SELECT NULL AS id
  {{- template "ids" "events"}}{{template "ids" "page_events"}}{{template "ids" "feature_events"}}
  {{- template "ids" "track_events"}}{{template "ids" "guide_events"}}{{template "ids" "poll_events"}}
)
WHERE id GLOB '?*@?*'
{{- end}}
