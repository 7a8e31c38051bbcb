-- How far identified visitors got in each guide: a row for each step, numbered from 1 in the guide's present order.
-- visitors saw the step, views times in all; advanced and dismissed count visitors too. drop_off is how many fewer
-- saw the next step. Of those who saw the first step, reach_rate saw this one too, and completion_rate the last.
-- A step that has events but is no longer in its guide has no number and no rates. Events from before a guide was reset
-- do not count. The figures are null while days of guide_events are missing.
{{- $guide := field "e" "guide_events" "guideId"}}
{{- $step := field "e" "guide_events" "guideStepId"}}
{{- $visitor := field "e" "guide_events" "visitorId"}}
{{- $type := field "e" "guide_events" "type"}}
{{- $steps := field "g" "guides" "steps"}}
{{- $resets := has "guides" "resetAt"}}{{$reset := field "g" "guides" "resetAt"}}
WITH listed AS MATERIALIZED (
  SELECT g.id AS guide_id, json_extract(s.value, '$.id') AS step_id, s.key + 1 AS step, json_extract(s.value, '$.name') AS step_name
  FROM {{withDeleted "guides" "steps"}} g, json_each(iif(json_valid({{$steps}}), {{$steps}}, NULL)) s
  WHERE s.type = 'object' AND typeof(s.key) = 'integer'
{{- if $resets}}
), resets AS MATERIALIZED (
  SELECT g.id, iif(typeof({{$reset}}) = 'text', {{$reset}}, strftime('%Y-%m-%dT%H:%M:%fZ', {{$reset}} / 1000.0, 'unixepoch')) AS time
  FROM {{withDeleted "guides" "resetAt"}} g
{{- end}}
), people AS MATERIALIZED (
  SELECT +{{$guide}} AS guide_id, {{$step}} AS step_id, {{$visitor}} AS visitor_id,
    sum({{$type}} = 'guideSeen') AS views, max({{$type}} = 'guideAdvanced') AS advanced, max({{$type}} = 'guideDismissed') AS dismissed
  FROM {{table "guide_events"}} e{{if $resets}} LEFT JOIN resets r ON r.id = {{$guide}}{{end}}
  WHERE +{{$visitor}} <> '' AND +{{$guide}} <> '' AND {{$step}} <> '' AND +{{$type}} IN ('guideSeen', 'guideAdvanced', 'guideDismissed')
    {{- if $resets}}
    AND coalesce(e.guide_timestamp >= r.time, 1)
    {{- end}}
  GROUP BY 2, 3, 1
), starters AS (
  SELECT visitor_id, guide_id FROM people WHERE views AND (step_id, guide_id) IN (SELECT step_id, guide_id FROM listed WHERE step = 1)
), counts AS (
  SELECT guide_id, step_id, NULL AS step, NULL AS step_name, sum(named AND views) AS visitors, sum(named * views) AS views,
    sum(named AND advanced) AS advanced, sum(named AND dismissed) AS dismissed, sum(NOT named AND views) AS anonymous_visitors,
    count(CASE WHEN named AND views AND (visitor_id, guide_id) IN starters THEN 1 END) AS reached
  FROM (SELECT *, visitor_id NOT GLOB '_PENDO_T_*' AS named FROM people)
  GROUP BY step_id, guide_id
  UNION ALL
  SELECT *, 0, 0, 0, 0, 0, 0 FROM listed
), known(one) AS MATERIALIZED (
  SELECT iif({{gapless "guide_events"}}, 1, NULL)
), steps AS (
  SELECT guide_id, step_id, min(step) AS step, max(step_name) AS step_name,
    sum(one * visitors) AS visitors, sum(one * views) AS views, sum(one * advanced) AS advanced, sum(one * dismissed) AS dismissed,
    sum(one * anonymous_visitors) AS anonymous_visitors, sum(one * reached) AS reached
  FROM known CROSS JOIN counts
  GROUP BY guide_id, step_id
), funnel AS (
  SELECT *, iif(step, max(visitors - lead(visitors) OVER guide, 0), NULL) AS drop_off,
    iif(step, first_value(visitors) OVER guide, NULL) AS started, last_value(reached) OVER guide AS finished
  FROM steps
  WINDOW guide AS (PARTITION BY guide_id, step IS NULL ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT guide_id, {{lastKnown "guides" "name" "f.guide_id"}} AS guide_name,
  step, step_id, step_name, visitors, views, advanced, dismissed, drop_off,
  1.0 * drop_off / visitors AS drop_off_rate, 1.0 * reached / started AS reach_rate, 1.0 * finished / started AS completion_rate,
  anonymous_visitors
FROM funnel f
