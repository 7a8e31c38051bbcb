-- Each time that a step of a guide was seen, advanced or dismissed since the guide's last reset, with its local day.
-- visitor_id is NULL for an anonymous visitor, who has an anonymous_id.
{{- $guide := field "e" "guide_events" "guideId"}}
{{- $step := field "e" "guide_events" "guideStepId"}}
{{- $visitor := field "e" "guide_events" "visitorId"}}
{{- $type := field "e" "guide_events" "type"}}
{{- $resets := has "guides" "resetAt"}}{{$reset := field "g" "guides" "resetAt"}}
{{- if $resets}}
WITH resets AS MATERIALIZED (
  SELECT g.id, iif(typeof({{$reset}}) = 'text', {{$reset}}, strftime('%Y-%m-%dT%H:%M:%fZ', {{$reset}} / 1000.0, 'unixepoch')) AS time
  FROM {{withDeleted "guides" "resetAt"}} g
  {{- if bounded}}
  WHERE {{during "time"}} -- A later reset does not undo a period that has ended.
  {{- end}}
)
{{- end}}
SELECT {{day "e.guide_timestamp"}} AS day, e.guide_timestamp AS time, +{{$type}} AS type, {{template "who" "guide_events"}},
  iif({{$visitor}} GLOB '_PENDO_T_*', {{$visitor}}, NULL) AS anonymous_id, +{{$guide}} AS guide_id, {{$step}} AS step_id
FROM {{table "guide_events"}} e{{if $resets}} LEFT JOIN resets r ON r.id = {{$guide}}{{end}}
WHERE {{during "e.guide_timestamp"}}
  AND +{{$type}} IN ('guideSeen', 'guideAdvanced', 'guideDismissed') AND +{{$visitor}} <> '' AND +{{$guide}} <> '' AND {{$step}} <> ''
  {{- if $resets}}
  AND coalesce(e.guide_timestamp >= r.time, 1)
  {{- end}}
