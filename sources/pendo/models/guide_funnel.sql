-- How far identified visitors got in each guide: a row for each step, numbered from 1 in the guide's present order.
-- visitors saw the step, views times in all; advanced and dismissed count visitors too. drop_off is how many fewer
-- saw the next step. reach_rate is this step's visitors over the first's, and completion_rate the last's over the first's.
-- A step that has events but is no longer in its guide has no number and no rates.
{{- $visitor := field "e" "guide_events" "visitorId"}}
{{- $type := field "e" "guide_events" "type"}}
{{- $steps := field "g" "guides" "steps"}}
WITH acts AS (
  SELECT +{{field "e" "guide_events" "guideId"}} AS guide_id, {{field "e" "guide_events" "guideStepId"}} AS step_id, {{$visitor}} AS visitor_id,
    CASE WHEN {{$visitor}} GLOB '_PENDO_T_*' THEN iif({{$type}} = 'guideSeen', 'anonymous', NULL) ELSE {{$type}} END AS act
  FROM {{table "guide_events"}} e
  WHERE {{$visitor}} <> '' AND +{{$type}} IN ('guideSeen', 'guideAdvanced', 'guideDismissed')
), counts AS (
  SELECT guide_id, step_id, NULL AS step, NULL AS step_name, act, count(DISTINCT visitor_id) AS visitors, count(*) AS times
  FROM acts
  WHERE guide_id <> '' AND step_id <> ''
  GROUP BY step_id, act, guide_id
  UNION ALL
  SELECT g.id, s.value ->> 'id', s.key + 1, s.value ->> 'name', NULL, 0, 0
  FROM {{table "guides"}} g, json_each(iif(json_valid({{$steps}}), {{$steps}}, NULL)) s
  WHERE s.type = 'object' AND typeof(s.key) = 'integer'
), steps AS (
  SELECT guide_id, step_id, min(step) AS step, max(step_name) AS step_name,
    sum(iif(act = 'guideSeen', visitors, 0)) AS visitors, sum(iif(act = 'guideSeen', times, 0)) AS views,
    sum(iif(act = 'guideAdvanced', visitors, 0)) AS advanced, sum(iif(act = 'guideDismissed', visitors, 0)) AS dismissed,
    sum(iif(act = 'anonymous', visitors, 0)) AS anonymous_visitors
  FROM counts
  GROUP BY guide_id, step_id
), funnel AS (
  SELECT *, iif(step, max(visitors - lead(visitors) OVER guide, 0), NULL) AS drop_off,
    iif(step, first_value(visitors) OVER guide, NULL) AS started, last_value(visitors) OVER guide AS finished
  FROM steps
  WINDOW guide AS (PARTITION BY guide_id, step IS NULL ORDER BY step ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT guide_id, (SELECT {{field "g" "guides" "name"}} FROM {{table "guides"}} g WHERE g.id = f.guide_id) AS guide_name,
  step, step_id, step_name, visitors, views, advanced, dismissed, drop_off,
  1.0 * drop_off / visitors AS drop_off_rate, 1.0 * visitors / started AS reach_rate, 1.0 * finished / started AS completion_rate,
  anonymous_visitors
FROM funnel f
