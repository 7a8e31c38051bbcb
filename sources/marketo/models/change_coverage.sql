-- One row each for data changes (13) and score changes (22): the latest run of time in which the file has them all, or nulls.
-- Those from before expired_to had been deleted by Marketo when they were asked for. leads_to is null until all leads are fetched.
{{- $_ := table "activities"}}{{$_ := table "leads"}}
WITH types(id) AS (
  VALUES ('13'), ('22')
), ranges AS MATERIALIZED (
  SELECT t.id, f.from_time, f.to_time FROM ({{fetchedParts "activities"}}) f CROSS JOIN types t ON f.part IN (t.id, '*')
)
SELECT CAST(t.id AS INTEGER) AS activity_type_id,
  (SELECT max(r.from_time) FROM ranges r WHERE r.id = t.id
    AND NOT EXISTS (SELECT 1 FROM ranges WHERE id = r.id AND from_time < r.from_time AND to_time >= r.from_time)) AS from_time,
  (SELECT max(to_time) FROM ranges WHERE id = t.id) AS to_time,
  {{expiredTo "activities"}} AS expired_to,
  iif({{finished "leads"}}, (SELECT max(to_time) FROM ({{fetchedParts "leads"}})), NULL) AS leads_to
FROM types t
