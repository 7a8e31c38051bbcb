-- What each visitor did, from every event stream that is on. An hour's total is dated by its first event.
-- email is the first address in the visitor's own email fields, or else their id if that is an address.
-- lead_id is that of the lead with the same email. Its coalesce keeps SQLite from reading all visitors for each lead.
{{- define "total"}}{{field "e" . "visitorId"}}, coalesce({{field "e" . "firstTime"}}, e.hour){{end}}
{{- define "times"}}iif({{field "e" . "numEvents"}} > 1, ' (' || {{field "e" . "numEvents"}} || ' times)', ''){{end}}
{{- define "unknown"}}{{range liveAndDeleted "visitors"}}
  AND NOT EXISTS (SELECT 1 FROM {{.}} v WHERE v.visitor_id = a.visitor_id){{end}}{{end}}
{{- $union := ""}}
WITH links AS MATERIALIZED (
  SELECT email, lead_id FROM {{leadByEmail}}
), acts(visitor_id, time, what) AS NOT MATERIALIZED (
{{- if has "page_events"}}{{$id := field "e" "page_events" "pageId"}}
  SELECT {{template "total" "page_events"}},
    'Viewed page ' || coalesce({{lastKnown "pages" "name" $id}}, {{$id}}, '?') || {{template "times" "page_events"}}
  FROM {{table "page_events"}} e
{{- $union = "UNION ALL "}}{{end}}
{{- if has "feature_events"}}{{$id := field "e" "feature_events" "featureId"}}
  {{$union}}SELECT {{template "total" "feature_events"}},
    'Clicked feature ' || coalesce({{lastKnown "features" "name" $id}}, {{$id}}, '?') || {{template "times" "feature_events"}}
  FROM {{table "feature_events"}} e
{{- $union = "UNION ALL "}}{{end}}
{{- if has "track_events"}}{{$id := field "e" "track_events" "trackTypeId"}}
  {{$union}}SELECT {{template "total" "track_events"}},
    'Track event ' || coalesce({{lastKnown "track_types" "name" $id}}, {{$id}}, '?') || {{template "times" "track_events"}}
  FROM {{table "track_events"}} e
{{- $union = "UNION ALL "}}{{end}}
{{- if has "guide_events"}}{{$id := field "e" "guide_events" "guideId"}}{{$type := field "e" "guide_events" "type"}}
  {{$union}}SELECT {{field "e" "guide_events" "visitorId"}}, +e.guide_timestamp,
    CASE {{$type}} WHEN 'guideSeen' THEN 'Saw a step of' WHEN 'guideAdvanced' THEN 'Advanced in' WHEN 'guideDismissed' THEN 'Dismissed'
      WHEN 'guideSnoozed' THEN 'Snoozed' WHEN 'guideActivity' THEN 'Clicked in' ELSE coalesce({{$type}}, 'Event') || ' in' END
      || ' guide ' || coalesce({{lastKnown "guides" "name" $id}}, {{$id}}, '?')
  FROM {{table "guide_events"}} e
{{- $union = "UNION ALL "}}{{end}}
{{- if has "poll_events"}}{{$id := field "e" "poll_events" "guideId"}}
  {{$union}}SELECT {{field "e" "poll_events" "visitorId"}}, +e.guide_timestamp,
    'Answered a poll in ' || coalesce({{lastKnown "guides" "name" $id}}, {{$id}}, '?') || coalesce(': ' || {{field "e" "poll_events" "pollResponse"}}, '')
  FROM {{table "poll_events"}} e
{{- $union = "UNION ALL "}}{{end}}
{{- if or (has "events") (not $union)}}
  {{$union}}SELECT {{template "total" "events"}}, 'Active' || coalesce(' for ' || {{field "e" "events" "numMinutes"}} || ' min', '')
  FROM {{table "events"}} e
{{- end}}
)
{{- if has "visitors"}}
SELECT v.email, a.time, {{source}} AS source, a.what, coalesce(k.lead_id, NULL) AS lead_id, v.visitor_id
FROM ({{range $deleted, $visitors := liveAndDeleted "visitors"}}
  {{if $deleted}}UNION ALL {{end}}SELECT {{template "email"}} AS email, v.visitor_id FROM {{$visitors}} v{{end}}
) v LEFT JOIN links k ON k.email = v.email
CROSS JOIN acts a ON a.visitor_id = +v.visitor_id -- The + keeps SQLite 3.40 from starting at the events.
WHERE v.visitor_id <> ''
-- The rest have no row in visitors. Only an id that is already in lower case can be found by index.
UNION ALL SELECT a.visitor_id, a.time, {{source}}, a.what, NULL, a.visitor_id
FROM acts a
WHERE a.visitor_id GLOB '?*@?*' AND a.visitor_id = lower(a.visitor_id){{template "unknown"}}
UNION ALL SELECT NULL, a.time, {{source}}, a.what, NULL, a.visitor_id
FROM acts a
WHERE a.visitor_id <> '' AND NOT (a.visitor_id GLOB '?*@?*' AND a.visitor_id = lower(a.visitor_id)){{template "unknown"}}
{{- else}}
SELECT iif(a.visitor_id GLOB '?*@?*', lower(trim(a.visitor_id)), NULL) AS email, a.time, {{source}} AS source, a.what, coalesce(k.lead_id, NULL) AS lead_id, a.visitor_id
FROM acts a LEFT JOIN links k ON k.email = lower(trim(a.visitor_id))
WHERE a.visitor_id <> ''
{{- end}}
