-- How far identified visitors got in each guide: a row for each step, numbered from 1 in the guide's present order.
-- visitors saw the step, views times in all; advanced and dismissed count visitors too. drop_off is how many fewer
-- saw the next step. Of those who saw the first step, reach_rate saw this one too, and completion_rate the last.
-- A step that has events but is no longer in its guide has no number and no rates. Events from before a guide was reset
-- do not count. The figures are null while days of guide_events are missing.
WITH listed AS MATERIALIZED (
  {{template "steps"}}
), people AS MATERIALIZED (
  SELECT guide_id, step_id, coalesce(visitor_id, anonymous_id) AS visitor_id,
    sum(type = 'guideSeen') AS views, max(type = 'guideAdvanced') AS advanced, max(type = 'guideDismissed') AS dismissed
  FROM {{modelDuring "guide_actions"}}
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
  {{template "known" "guide_events"}}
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
