-- One row each time that a current member joined a program or reached success in it, and one per period cost, whose time is a date.
-- A success is dated by the member's own date for it, or else by its activity, or else by their joining.
{{- $joined := field "m" "program_members" "membershipDate"}}
{{- $succeeded := field "m" "program_members" "reachedSuccess"}}{{$date := field "m" "program_members" "reachedSuccessDate"}}
{{- $none := "NULL"}}{{if has "program_members" "reachedSuccess"}}{{$none = "0"}}{{end}}
{{shared}}WITH fetched(no_members, no_cost) AS MATERIALIZED (
  SELECT iif({{finished "program_members"}} AND NOT {{narrowed "program_members"}}, 0, NULL),
    {{if has "program_costs"}}iif({{finished "program_costs"}}, 0, NULL){{else}}NULL{{end}}
), succeeded AS MATERIALIZED (
  SELECT m.program_id, m.lead_id, {{$date}} AS time, {{$joined}} AS joined_at FROM {{table "program_members"}} m WHERE {{$succeeded}} = 1
), logged(program_id, lead_id, time) AS MATERIALIZED (
  {{- if has "activities"}}
  SELECT a.primary_attribute_value_id, a.lead_id, min(a.activity_date)
  FROM (SELECT 1 FROM succeeded WHERE time IS NULL LIMIT 1) CROSS JOIN {{table "activities"}} a
  WHERE a.activity_type_id = 104 AND {{template "is_success"}} GROUP BY 1, 2
  {{- else}}
  SELECT NULL, NULL, NULL
  {{- end}}
)
SELECT {{$joined}} AS time, 1 AS new_members, {{$none}} AS successes, no_cost AS cost, m.program_id, m.lead_id
FROM fetched CROSS JOIN {{table "program_members"}} m WHERE {{during $joined}}
UNION ALL
SELECT coalesce(s.time, l.time, s.joined_at), 0, 1, no_cost, s.program_id, s.lead_id
FROM fetched CROSS JOIN succeeded s LEFT JOIN logged l ON l.lead_id = s.lead_id AND l.program_id = s.program_id
WHERE {{during "coalesce(s.time, l.time, s.joined_at)"}}
{{- if has "program_costs"}}{{$start := field "c" "program_costs" "startDate"}}
UNION ALL
SELECT {{$start}}, no_members, no_members + {{$none}}, c.cost + no_cost, c.program_id, NULL
FROM fetched CROSS JOIN {{table "program_costs"}} c WHERE {{template "dated" $start}}
{{- end}}
