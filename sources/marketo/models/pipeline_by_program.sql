-- Marketo's attribution: one row per program with a share of an opportunity or a cost, and one with a null program_id for what none earned.
-- An opportunity is split evenly over the program successes of the leads with a role in it: its pipeline over those
-- from before it was created, and its won amount over those from before it closed. Membership alone earns nothing.
-- The first_touch columns split it over the programs that acquired those leads. Each way adds up to the true totals.
-- Shares are null until all members, roles and opportunities have been fetched.
{{- $merges := has "merged_leads"}}
{{- define "not_after"}}coalesce(iif(length({{.}}) = 10, {{day "s.time"}} <= {{.}}, s.time <= {{.}}), 1){{end}}
{{- $amount := field "o" "opportunities" "amount"}}
WITH deals AS MATERIALIZED (
  SELECT o.marketo_guid AS deal, o.external_opportunity_id AS link, iif(typeof({{$amount}}) IN ('integer', 'real'), {{$amount}}, 0) AS amount,
    {{field "o" "opportunities" "isClosed"}} IS 1 AS closed, {{field "o" "opportunities" "isWon"}} IS 1 AS won,
    coalesce({{field "o" "opportunities" "externalCreatedDate"}}, {{field "o" "opportunities" "createdAt"}}) AS created_at,
    replace({{field "o" "opportunities" "closeDate"}}, 'T00:00:00Z', '') AS closed_at -- A date takes in its whole day.
  FROM {{table "opportunities"}} o
), roles AS MATERIALIZED (
  SELECT DISTINCT r.external_opportunity_id AS link, {{if $merges}}coalesce(s.survivor_id, r.lead_id){{else}}r.lead_id{{end}} AS lead_id
  FROM {{table "opportunity_roles"}} r {{if $merges}}LEFT JOIN {{model "lead_survivors"}} s ON s.lead_id = r.lead_id{{end}}
), members AS MATERIALIZED (
  SELECT m.program_id, {{if $merges}}coalesce(s.survivor_id, m.lead_id){{else}}m.lead_id{{end}} AS person,
    max({{field "m" "program_members" "reachedSuccess"}} IS 1) AS succeeded, max({{field "m" "program_members" "acquiredBy"}} IS 1) AS acquired,
    min(CASE WHEN {{field "m" "program_members" "reachedSuccess"}} IS 1 THEN coalesce({{field "m" "program_members" "reachedSuccessDate"}},
      {{- if has "activities"}}
      (SELECT min(+a.activity_date) FROM {{table "activities"}} a
        WHERE a.lead_id = m.lead_id AND +a.activity_type_id = 104 AND a.primary_attribute_value_id = m.program_id
          AND CASE WHEN json_valid(a.attributes) THEN lower(json_extract(a.attributes, '$.Success')) IN ('1', 'true') END),
      {{- end}}
      {{field "m" "program_members" "membershipDate"}}) END) AS time
  FROM {{table "program_members"}} m {{if $merges}}LEFT JOIN {{model "lead_survivors"}} s ON s.lead_id = m.lead_id{{end}}
  WHERE person IN (SELECT lead_id FROM roles)
  GROUP BY 1, 2
), touches AS MATERIALIZED (
  SELECT d.deal, s.program_id,
    sum(s.succeeded AND {{template "not_after" "d.created_at"}}) AS creating,
    sum(s.succeeded AND d.won AND {{template "not_after" "d.closed_at"}}) AS winning,
    sum(s.acquired) AS acquiring
  FROM members s CROSS JOIN roles r ON r.lead_id = s.person CROSS JOIN deals d ON d.link = r.link
  GROUP BY 1, 2
), weights AS (
  SELECT * FROM touches
  UNION ALL -- What no program earned.
  SELECT d.deal, NULL, total(creating) = 0, d.won AND total(winning) = 0, total(acquiring) = 0
  FROM deals d LEFT JOIN touches t ON t.deal = d.deal GROUP BY d.deal
), shares AS (
  SELECT w.program_id, d.amount, d.closed, d.won, 1.0 * creating / sum(creating) OVER whole AS of_pipeline,
    coalesce(1.0 * winning / sum(winning) OVER whole, 0) AS of_revenue, 1.0 * acquiring / sum(acquiring) OVER whole AS of_first_touch
  FROM weights w CROSS JOIN deals d ON d.deal = w.deal
  WINDOW whole AS (PARTITION BY w.deal)
), parts AS (
  SELECT *, NULL AS cost FROM shares WHERE of_pipeline + of_revenue + of_first_touch > 0
  {{- if has "program_costs"}}
  UNION ALL
  SELECT program_id, 0, 0, 0, 0, 0, 0, cost FROM {{table "program_costs"}}
  {{- end}}
), totals AS (
  SELECT program_id, sum(of_pipeline + of_revenue > 0) AS influenced, total(of_pipeline) AS opportunities, total(of_revenue) AS won_opportunities,
    total(of_pipeline * amount) AS pipeline, total(of_pipeline * amount * (NOT closed AND NOT won)) AS open_pipeline,
    total(of_revenue * amount) AS won_amount, sum(cost) AS cost,
    total(of_first_touch) AS first_opportunities, total(of_first_touch * won) AS first_won_opportunities,
    total(of_first_touch * amount) AS first_pipeline, total(of_first_touch * amount * won) AS first_won_amount
  FROM parts GROUP BY program_id
), fetched(whole) AS MATERIALIZED (
  SELECT {{finished "opportunities"}}
    AND {{finished "opportunity_roles"}}
    AND {{finished "program_members"}}
    AND NOT {{narrowed "program_members"}}
)
{{- $successes := has "program_members" "reachedSuccess"}}{{$acquisitions := has "program_members" "acquiredBy"}}
{{- $amounts := has "opportunities" "amount"}}{{$outcomes := has "opportunities" "isWon"}}
{{- define "if_whole"}}{{if .}}iif(whole, t.{{.}}, NULL){{else}}NULL{{end}}{{end}}
SELECT t.program_id, {{field "p" "programs" "name"}} AS name, {{field "p" "programs" "channel"}} AS channel,
  {{template "if_whole" and $successes "influenced"}} AS influenced,
  {{template "if_whole" and $successes "opportunities"}} AS opportunities,
  {{template "if_whole" and $successes $outcomes "won_opportunities"}} AS won_opportunities,
  {{template "if_whole" and $successes $amounts "pipeline"}} AS pipeline,
  {{template "if_whole" and $successes $amounts (has "opportunities" "isClosed") "open_pipeline"}} AS open_pipeline,
  {{template "if_whole" and $successes $amounts $outcomes "won_amount"}} AS won_amount,
  t.cost,
  {{template "if_whole" and $acquisitions "first_opportunities"}} AS first_touch_opportunities,
  {{template "if_whole" and $acquisitions $outcomes "first_won_opportunities"}} AS first_touch_won_opportunities,
  {{template "if_whole" and $acquisitions $amounts "first_pipeline"}} AS first_touch_pipeline,
  {{template "if_whole" and $acquisitions $amounts $outcomes "first_won_amount"}} AS first_touch_won_amount
FROM fetched CROSS JOIN totals t
{{if has "programs"}}LEFT JOIN {{withDeleted "programs" "name" "channel"}} p ON p.id = t.program_id{{end}}
