-- The use of each tagged feature on each local day. clicks, minutes and accounts take in all traffic;
-- visitors are the distinct identified ones. adoption is the share of that day's active visitors, in all apps,
-- who clicked the feature; it needs the stream events, and name needs features.
{{- $visitor := field "e" "feature_events" "visitorId"}}
{{- $active := field "e" "events" "visitorId"}}
WITH hours AS MATERIALIZED (
  SELECT h.hour, unixepoch({{day "h.hour"}}) / 86400 AS d
  FROM (SELECT DISTINCT hour FROM {{table "feature_events"}}) h
), used AS (
  SELECT h.d, nullif({{field "e" "feature_events" "featureId"}}, '') AS tag,
    sum({{field "e" "feature_events" "numEvents"}}) AS clicks,
    sum({{field "e" "feature_events" "numMinutes"}}) AS minutes,
    count(DISTINCT CASE WHEN {{$visitor}} <> '' AND {{$visitor}} NOT GLOB '_PENDO_T_*' THEN {{$visitor}} END) AS visitors,
    count(DISTINCT nullif({{field "e" "feature_events" "accountId"}}, '')) AS accounts
  FROM hours h CROSS JOIN {{table "feature_events"}} e ON e.hour = h.hour
  GROUP BY 1, 2
{{- if has "events"}}
), active_hours AS MATERIALIZED (
  SELECT h.hour, unixepoch({{day "h.hour"}}) / 86400 AS d
  FROM (SELECT DISTINCT hour FROM {{table "events"}}) h
), active AS MATERIALIZED (
  SELECT h.d, count(DISTINCT {{$active}}) AS visitors
  FROM active_hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour
  WHERE {{$active}} <> '' AND {{$active}} NOT GLOB '_PENDO_T_*'
  GROUP BY h.d
{{- else}}
), active(d, visitors) AS (
  SELECT NULL, NULL
{{- end}}
)
SELECT date(u.d * 86400, 'unixepoch') AS day, u.tag AS feature_id,
  {{if has "features" "name"}}(SELECT t.name FROM {{table "features"}} t WHERE t.id = u.tag){{else}}NULL{{end}} AS name,
  u.clicks, u.visitors, u.accounts, u.minutes, a.visitors AS active_visitors, 1.0 * u.visitors / a.visitors AS adoption
FROM used u LEFT JOIN active a ON a.d = u.d
