-- Each account that was active: its distinct identified visitors, the local day of its last visit, and the NPS of the ratings
-- given in it, which needs the streams poll_events and guides. For a period, trend is the change in visitors from the one before,
-- as a fraction of its previous_visitors, and an account that was active only then has a row too.
WITH {{if bounded}}fetched AS (
  -- Periods are stepped on the local clock. One that is fetched only so far is compared with the same part of the one before.
  SELECT unixepoch(local_time(:from)) AS start, unixepoch(local_time(:to)) AS stop,
    unixepoch(local_time(min(c.from_time))) AS first, unixepoch(local_time(max(c.to_time))) AS last
  FROM ({{fetched "events"}}) c WHERE c.from_time <= :from AND c.to_time > :from
), stepped AS (
  SELECT *, iif(start = unixepoch(start, 'unixepoch', 'start of month') AND stop = unixepoch(stop, 'unixepoch', 'start of month'),
    unixepoch(start, 'unixepoch', -round((stop - start) / 2629746.0) || ' months'), 2 * start - stop) AS previous
  FROM fetched
), before AS MATERIALIZED (
  SELECT previous AS start, iif(last < stop, min(previous + last - start, start), start) AS stop FROM stepped WHERE first <= previous
), hours AS MATERIALIZED (
  SELECT hour, hour >= substr(:from, 1, 19) AS present, unixepoch(local_time(hour)) < (SELECT stop FROM before) AS previous
  FROM (
    SELECT DISTINCT hour FROM {{table "events"}}
    WHERE hour >= coalesce((SELECT date(start, 'unixepoch', '-1 day') FROM before), substr(:from, 1, 19)) AND hour < substr(:to, 1, 19)
  )
  WHERE present OR unixepoch(local_time(hour)) >= (SELECT start FROM before)
{{- else}}before AS (
  SELECT NULL WHERE 0
), hours AS MATERIALIZED (
  SELECT DISTINCT hour, 1 AS present, 0 AS previous FROM {{table "events"}}
{{- end}}
), used AS (
  SELECT account_id, max(hour) AS last_hour, max(present) AS present,
    count(DISTINCT CASE WHEN present THEN visitor_id END) AS visitors,
    count(DISTINCT CASE WHEN previous AND NOT present THEN visitor_id END) AS previous_visitors
  FROM (SELECT h.*, {{template "who" "events"}} FROM hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour)
  WHERE account_id IS NOT NULL
  GROUP BY account_id
), rated(account_id, nps, responses) AS MATERIALIZED (
{{- if and (has "poll_events") (has "guides")}}
  SELECT account_id, 100.0 * sum((rating >= 9) - (rating <= 6)) / count(*), count(*)
  FROM ({{template "latest_ratings"}})
  WHERE ({{template "known" "poll_events"}})
  GROUP BY account_id
{{- else}}
  SELECT NULL, NULL, NULL
{{- end}}
)
SELECT {{lastKnown "accounts" "metadata.agent.name" "u.account_id"}} AS name, visitors,
  iif(EXISTS (SELECT 1 FROM before), previous_visitors, NULL) AS previous_visitors, 1.0 * (visitors - previous_visitors) / previous_visitors AS trend,
  {{day "u.last_hour"}} AS last_visit, nps, responses, u.account_id
FROM used u LEFT JOIN rated r ON r.account_id = u.account_id
WHERE present OR previous_visitors > 0
