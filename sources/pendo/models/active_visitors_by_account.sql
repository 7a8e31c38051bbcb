-- Distinct identified visitors of each account on each local day (dau), and in the 7 (wau) and 30 (mau) days
-- that end with it. Each is null unless the file has all of its days whole.
-- An account has a row for each of the 30 days from a visit on.
-- A visitor counts in each account that they were active in; activity without one has a NULL account_id.
{{- $visitor := field "e" "events" "visitorId"}}
WITH RECURSIVE hours AS MATERIALIZED (
  SELECT h.hour, strftime('%s', {{day "h.hour"}}) / 86400 AS d
  FROM (SELECT DISTINCT hour FROM {{table "events"}}) h
), visits AS (
  SELECT DISTINCT h.d, {{$visitor}} AS visitor_id, nullif({{field "e" "events" "accountId"}}, '') AS account_id
  FROM hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour
  WHERE {{$visitor}} <> '' AND {{$visitor}} NOT GLOB '_PENDO_T_*'
), gaps AS MATERIALIZED (
  SELECT account_id, d, d - lag(d, 1, d - 31) OVER own AS since, lead(d, 1, d + 31) OVER own - d AS until
  FROM visits
  WINDOW own AS (PARTITION BY account_id, visitor_id ORDER BY d)
), changes(account_id, d, dau, wau, mau) AS (
  -- A visitor is added where a run of their visits starts, and taken away once its last is too old.
  SELECT account_id, d, 1, since > 7, since > 30 FROM gaps
  UNION ALL SELECT account_id, d + 7, 0, -1, 0 FROM gaps WHERE until > 7
  UNION ALL SELECT account_id, d + 30, 0, 0, -1 FROM gaps WHERE until > 30
), held AS MATERIALIZED (
  {{template "held"}}
), span AS MATERIALIZED (
  SELECT max(max(d), coalesce((SELECT max(last) FROM held), 0)) AS last FROM hours
), levels AS (
  SELECT account_id, d, lead(d, 1, (SELECT last + 1 FROM span)) OVER running AS next,
    sum(dau) AS dau, sum(sum(wau)) OVER running AS wau, sum(sum(mau)) OVER running AS mau
  FROM changes
  WHERE d <= (SELECT last FROM span)
  GROUP BY account_id, d
  WINDOW running AS (PARTITION BY account_id ORDER BY d ROWS UNBOUNDED PRECEDING)
), days AS (
  SELECT * FROM levels WHERE mau > 0
  UNION ALL SELECT account_id, d + 1, next, 0, wau, mau FROM days WHERE d + 1 < next
)
SELECT date(d * 86400, 'unixepoch') AS day, account_id,
  {{lastKnown "accounts" "metadata.agent.name" "days.account_id"}} AS name,
  {{template "known_actives"}}
FROM (SELECT days.*, d - held.first + 1 AS days_held FROM days LEFT JOIN held ON d BETWEEN held.first AND held.last) days{{template "period_days"}}
