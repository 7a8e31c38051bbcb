-- The use of each guide, over all days together. visitors are the distinct identified ones who saw any step; started saw
-- the first, and reached_end the last. completion_rate is the share of those who started that reached the end.
-- views, of any step, and accounts take in all traffic. adoption is visitors over all active visitors, and needs the stream events.
-- The figures are null while days of guide_events are missing.
WITH listed AS MATERIALIZED (
  {{template "steps"}}
), ends AS MATERIALIZED (
  SELECT guide_id, max(iif(step = 1, step_id, NULL)) AS first, max(iif(step = steps, step_id, NULL)) AS last
  FROM (SELECT *, max(step) OVER (PARTITION BY guide_id) AS steps FROM listed) GROUP BY guide_id
), counts AS MATERIALIZED (
  SELECT a.guide_id, count(DISTINCT visitor_id) AS visitors, count(*) AS views, count(DISTINCT account_id) AS accounts,
    count(DISTINCT CASE WHEN step_id = first THEN visitor_id END) AS started,
    count(DISTINCT CASE WHEN step_id = last THEN visitor_id END) AS reached_end,
    count(DISTINCT CASE WHEN step_id IN (first, last) THEN visitor_id END) AS either
  FROM {{modelDuring "guide_actions"}} a LEFT JOIN ends ON ends.guide_id = a.guide_id
  WHERE type = 'guideSeen'
  GROUP BY a.guide_id
), active(visitors) AS MATERIALIZED (
  {{template "active" "guide_events"}}
), known(one) AS MATERIALIZED (
  {{template "known" "guide_events"}}
), guides AS (
  SELECT *, iif(guide_id IN (SELECT guide_id FROM ends), one, NULL) AS has_steps
  FROM known CROSS JOIN (
    SELECT * FROM counts
    UNION ALL SELECT guide_id, 0, 0, 0, 0, 0, 0 FROM ends WHERE guide_id NOT IN (SELECT guide_id FROM counts)
  )
)
SELECT {{lastKnown "guides" "name" "u.guide_id"}} AS name, has_steps * started AS started, has_steps * reached_end AS reached_end,
  1.0 * has_steps * (started + reached_end - either) / started AS completion_rate, one * u.visitors AS visitors, one * views AS views,
  1.0 * one * u.visitors / (SELECT visitors FROM active) AS adoption, one * accounts AS accounts, guide_id
FROM guides u
