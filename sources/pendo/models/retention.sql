-- Weekly retention of identified visitors. A cohort is the Monday of the local week of their real first visit.
-- Each visitor has their own periods of 7 days from that visit's date, numbered from 0.
-- visitors are the members whose period has ended and is wholly in the file; retained are those of them
-- who were active in it. A period that can be judged for nobody has no row.
{{- $first := field "v" "visitors" "metadata.auto.firstvisit"}}
WITH RECURSIVE hours AS MATERIALIZED (
  SELECT h.hour, strftime('%s', {{day "h.hour"}}) / 86400 AS d
  FROM (SELECT DISTINCT hour FROM {{table "events"}}) h
), visits AS (
  SELECT DISTINCT h.d, {{field "e" "events" "visitorId"}} AS visitor_id
  FROM hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour
), members AS MATERIALIZED (
  SELECT v.visitor_id, strftime('%s', {{day $first}}) / 86400 AS start
  FROM {{table "visitors"}} v
  WHERE v.visitor_id <> '' AND v.visitor_id NOT GLOB '_PENDO_T_*'
    AND julianday({{$first}}) > 2440587.5 -- The start of 1970 stands for none.
    AND {{finished "visitors"}}
), starts AS MATERIALIZED (
  SELECT start, date(start * 86400, 'unixepoch', '-6 days', 'weekday 1') AS cohort, count(*) AS n FROM members GROUP BY start
), sized AS (
  SELECT *, sum(n) OVER (PARTITION BY cohort) AS cohort_size FROM starts
), held AS MATERIALIZED (
  {{template "held"}}
), periods AS (
  SELECT cohort, cohort_size, start, n, last, max(first - start + 6, 0) / 7 AS period FROM sized, held
  UNION ALL SELECT cohort, cohort_size, start, n, last, period + 1 FROM periods WHERE start + 7 * period + 6 < last
), returned AS MATERIALIZED (
  SELECT m.start, (a.d - m.start) / 7 AS period, count(DISTINCT m.visitor_id) AS n
  FROM visits a CROSS JOIN members m ON m.visitor_id = a.visitor_id
  WHERE a.d >= m.start
  GROUP BY 1, 2
), outcomes AS (
  SELECT start, period, max(cohort) AS cohort, max(cohort_size) AS cohort_size, sum(judged) AS judged, sum(back) AS back
  FROM (
    SELECT start, period, cohort, cohort_size, n AS judged, 0 AS back FROM periods WHERE start + 7 * period + 6 <= last
    UNION ALL SELECT start, period, NULL, NULL, 0, n FROM returned
  )
  GROUP BY start, period
)
SELECT cohort, period, sum(judged) AS visitors, sum(back) AS retained,
  1.0 * sum(back) / sum(judged) AS retention_rate, max(cohort_size) AS cohort_size
FROM outcomes
WHERE judged > 0
GROUP BY cohort, period
