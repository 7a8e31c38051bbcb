-- Marketo's attribution: one row per program with a share of an opportunity or a cost, and one with a null program_id for what none earned.
-- An opportunity is split evenly over the program successes of the leads with a role in it: its pipeline over those
-- from before it was created, and its won amount over those from before it closed. Membership alone earns nothing.
-- The first_touch columns split it over the programs that acquired those leads. Each way adds up to the true totals.
-- A period has the pipeline of those created in it, and the won amount of those that closed in it.
-- Shares are null until all members, roles and opportunities have been fetched.
WITH {{template "shares"}}, parts AS (
  SELECT program_id, amount, closed, won, of_pipeline, of_revenue, of_first_touch, of_first_won, NULL AS cost
  FROM shares WHERE of_pipeline + of_revenue + of_first_touch + of_first_won > 0
  {{- if has "program_costs"}}
  UNION ALL
  SELECT program_id, 0, 0, 0, 0, 0, 0, 0, cost FROM {{table "program_costs"}} c WHERE {{template "dated" field "c" "program_costs" "startDate"}}
  {{- end}}
), totals AS (
  SELECT program_id, sum(of_pipeline + of_revenue > 0) AS influenced, total(of_pipeline) AS opportunities, total(of_revenue) AS won_opportunities,
    total(of_pipeline * amount) AS pipeline, total(of_pipeline * amount * (NOT closed AND NOT won)) AS open_pipeline,
    total(of_revenue * amount) AS won_amount, sum(cost) AS cost,
    total(of_first_touch) AS first_opportunities, total(of_first_won) AS first_won_opportunities,
    total(of_first_touch * amount) AS first_pipeline, total(of_first_won * amount) AS first_won_amount
  FROM parts GROUP BY program_id
)
{{- $successes := has "program_members" "reachedSuccess"}}{{$acquisitions := has "program_members" "acquiredBy"}}
{{- $amounts := has "opportunities" "amount"}}{{$outcomes := has "opportunities" "isWon"}}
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
