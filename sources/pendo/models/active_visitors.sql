-- Distinct identified visitors on each local day (dau), and in the 7 (wau) and 30 (mau) days that end with it.
-- Days without activity have a row too. days_held is how many days in a row, up to 30, the file holds whole
-- by then. dau is null below 1, as it is today, wau below 7 and mau below 30.
{{- $visitor := field "e" "events" "visitorId"}}
WITH RECURSIVE hours AS MATERIALIZED (
  SELECT h.hour, strftime('%s', {{day "h.hour"}}) / 86400 AS d
  FROM (SELECT DISTINCT hour FROM {{table "events"}}) h
), visits AS (
  SELECT DISTINCT h.d, {{$visitor}} AS visitor_id
  FROM hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour
  WHERE {{$visitor}} <> '' AND {{$visitor}} NOT GLOB '_PENDO_T_*'
), gaps AS MATERIALIZED (
  SELECT d, gap, count(*) AS n
  FROM (SELECT d, min(lead(d, 1, d + 30) OVER (PARTITION BY visitor_id ORDER BY d) - d, 30) AS gap FROM visits)
  GROUP BY d, gap
), held AS MATERIALIZED (
  {{template "held"}}
), span AS MATERIALIZED (
  SELECT min(d) AS first, max(max(d), coalesce((SELECT max(last) FROM held), 0)) AS last FROM hours
), calendar(d) AS (
  SELECT first FROM span WHERE first IS NOT NULL
  UNION ALL SELECT d + 1 FROM calendar, span WHERE d < last
), changes(d, dau, wau, mau) AS (
  -- A visit counts from its day until it is too old or the visitor's next takes over.
  SELECT d, n, n, n FROM gaps
  UNION ALL SELECT d + min(gap, 7), 0, -n, 0 FROM gaps
  UNION ALL SELECT d + gap, 0, 0, -n FROM gaps
  UNION ALL SELECT d, 0, 0, 0 FROM calendar
), levels AS (
  SELECT d, sum(dau) AS dau, sum(sum(wau)) OVER (ORDER BY d) AS wau, sum(sum(mau)) OVER (ORDER BY d) AS mau,
    coalesce((SELECT min(d - first + 1, 30) FROM held WHERE d BETWEEN first AND last), 0) AS days_held
  FROM changes
  WHERE d <= (SELECT last FROM span)
  GROUP BY d
)
SELECT date(d * 86400, 'unixepoch') AS day, {{template "known_actives"}}, days_held
FROM levels{{template "period_days"}}
