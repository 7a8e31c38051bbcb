-- One row per program with a share of an opportunity, and one with a null program_id for those that no program has.
-- An opportunity is split equally between the programs in which a lead with a role in it is a member, unless
-- the lead joined after the day that it closed. So opportunities and amounts add up to the true totals.
{{- $merges := has "merged_leads"}}
WITH deals AS MATERIALIZED (
  SELECT o.marketo_guid AS deal, o.external_opportunity_id AS link, {{field "o" "opportunities" "amount"}} AS amount,
    {{field "o" "opportunities" "isClosed"}} AS closed, {{field "o" "opportunities" "isWon"}} AS won, {{field "o" "opportunities" "closeDate"}} AS close_date
  FROM {{table "opportunities"}} o WHERE o._deleted_at IS NULL
), roles AS MATERIALIZED (
  SELECT r.external_opportunity_id AS link, {{if $merges}}coalesce(s.survivor_id, r.lead_id){{else}}r.lead_id{{end}} AS lead_id
  FROM {{table "opportunity_roles"}} r {{if $merges}}LEFT JOIN {{model "lead_survivors"}} s ON s.lead_id = r.lead_id{{end}}
  WHERE r._deleted_at IS NULL
), members AS (
  SELECT m.program_id, {{if $merges}}coalesce(s.survivor_id, m.lead_id){{else}}m.lead_id{{end}} AS lead_id, {{field "m" "program_members" "membershipDate"}} AS joined
  FROM {{table "program_members"}} m {{if $merges}}LEFT JOIN {{model "lead_survivors"}} s ON s.lead_id = m.lead_id{{end}}
  WHERE m._deleted_at IS NULL
), touches AS MATERIALIZED (
  SELECT DISTINCT d.deal, m.program_id
  FROM members m CROSS JOIN roles r ON r.lead_id = m.lead_id CROSS JOIN deals d ON d.link = r.link
  WHERE NOT coalesce((d.closed = 1 OR d.won = 1) AND substr(m.joined, 1, 10) > substr(d.close_date, 1, 10), 0)
), shares AS (
  SELECT t.program_id, d.closed, d.won, 1.0 / count(*) OVER (PARTITION BY d.deal) AS share,
    CASE WHEN typeof(d.amount) IN ('integer', 'real') THEN d.amount END AS amount
  FROM deals d LEFT JOIN touches t ON t.deal = d.deal
), totals AS (
  SELECT program_id, count(*) AS influenced, sum(share) AS opportunities,
    total(share * amount) AS pipeline,
    total(CASE WHEN closed IS NOT 1 AND won IS NOT 1 THEN share * amount END) AS open_pipeline,
    total(CASE WHEN won = 1 THEN share * amount END) AS won_amount,
    total(CASE WHEN won = 1 THEN share END) AS won_opportunities
  FROM shares GROUP BY program_id
)
{{- $amounts := has "opportunities" "amount"}}{{$outcomes := has "opportunities" "isWon"}}
SELECT t.program_id, {{field "p" "programs" "name"}} AS name, {{field "p" "programs" "channel"}} AS channel,
  t.influenced, t.opportunities,
  {{if $outcomes}}t.won_opportunities{{else}}NULL{{end}} AS won_opportunities,
  {{if $amounts}}t.pipeline{{else}}NULL{{end}} AS pipeline,
  {{if and $amounts (has "opportunities" "isClosed")}}t.open_pipeline{{else}}NULL{{end}} AS open_pipeline,
  {{if and $amounts $outcomes}}t.won_amount{{else}}NULL{{end}} AS won_amount,
  {{if has "program_costs"}}(SELECT sum(c.cost) FROM {{table "program_costs"}} c WHERE c.program_id = t.program_id AND c._deleted_at IS NULL){{else}}NULL{{end}} AS cost
FROM totals t
{{if has "programs"}}LEFT JOIN {{table "programs"}} p ON p.id = t.program_id{{end}}
