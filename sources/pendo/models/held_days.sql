-- The runs of whole local days for which {{table "events"}} is complete.
-- Outside them, a lack of rows does not mean a lack of activity.
SELECT first_day, last_day
FROM (
  SELECT date({{day "strftime('%Y-%m-%dT%H:%M:%fZ', c.from_time, '-1 second')"}}, '+1 day') AS first_day,
    date({{day "c.to_time"}}, '-1 day') AS last_day
  FROM _coverage c
  WHERE c.stream = {{source}} || '_events'
)
WHERE first_day <= last_day
