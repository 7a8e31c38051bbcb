-- One row: from when the file has, without a gap, all the types of activity that each email outcome is counted from.
-- Empty text means from the first, and 9999 not at all. start is where the sync starts.
-- Sends and deliveries from before expired_to had been deleted by Marketo when those days were fetched.
{{- $_ := table "activities"}}
WITH types(id) AS (
  VALUES ('6'), ('7'), ('8'), ('9'), ('10'), ('11'), ('27')
), ranges AS MATERIALIZED (
  SELECT t.id, f.from_time, f.to_time FROM ({{fetchedParts "activities"}}) f CROSS JOIN types t ON f.part IN (t.id, '*')
), span AS (
  SELECT min(from_time) AS earliest, max(to_time) AS latest FROM ranges
), unbroken AS MATERIALIZED (
  SELECT t.id, coalesce((
    SELECT max(r.from_time) FROM ranges r
    WHERE r.id = t.id AND EXISTS (SELECT 1 FROM ranges, span WHERE id = r.id AND to_time = latest)
      AND NOT EXISTS (SELECT 1 FROM ranges WHERE id = r.id AND from_time < r.from_time AND to_time >= r.from_time)
  ), '9999') AS time
  FROM types t
), begun AS MATERIALIZED (
  SELECT earliest, coalesce({{start "activities"}}, earliest, '') AS start FROM span
), by_type AS MATERIALIZED (
  SELECT id, iif(time <= min(earliest, start), '', time) AS time FROM unbroken, begun
)
SELECT (SELECT start FROM begun) AS start,
  max(iif(id = '6', time, '')) AS sends_from, max(iif(id = '7', time, '')) AS deliveries_from,
  max(iif(id = '8', time, '')) AS hard_bounces_from, max(iif(id IN ('8', '27'), time, '')) AS soft_bounces_from,
  max(iif(id IN ('9', '10', '11'), time, '')) AS opens_from, max(iif(id = '11', time, '')) AS clicks_from,
  max(iif(id = '9', time, '')) AS unsubscribes_from, coalesce({{expiredTo "activities"}}, '') AS expired_to
FROM by_type
