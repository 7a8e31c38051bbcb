-- Each hourly total of events with its local day. visitor_id is NULL for an anonymous visitor.
WITH hours AS MATERIALIZED (
  {{template "hours" "events"}}
)
SELECT h.day, h.hour, {{field "e" "events" "numEvents"}} AS events, {{field "e" "events" "numMinutes"}} AS minutes,
  {{template "who" "events"}}
FROM hours h CROSS JOIN {{table "events"}} e ON e.hour = h.hour
