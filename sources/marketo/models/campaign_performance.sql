-- One row per campaign, with the outcomes of the emails that it sent, counted as in email_performance.
-- Sends that name no campaign share the row whose campaign_id is null.
WITH parts AS (
  SELECT campaign_id,
    sent, delivered, bounced, hard_bounced, soft_bounced,
    opened, clicked, unsubscribed, opens_without_send, clicks_without_send
  FROM {{model "email_totals"}}
  {{- if has "campaigns"}}
  UNION ALL
  SELECT id, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM {{table "campaigns"}} WHERE _deleted_at IS NULL
  {{- end}}
), totals AS (
  SELECT campaign_id,
    {{template "summed_outcomes"}}
  FROM parts GROUP BY campaign_id
)
SELECT t.campaign_id, {{field "c" "campaigns" "name"}} AS name, {{field "c" "campaigns" "programId"}} AS program_id,
  coalesce({{if has "programs"}}(SELECT name FROM {{table "programs"}} WHERE id = {{field "c" "campaigns" "programId"}}){{else}}NULL{{end}},
    {{field "c" "campaigns" "programName"}}) AS program,
  {{template "outcomes_and_rates"}}
FROM totals t
{{if has "campaigns"}}LEFT JOIN {{table "campaigns"}} c ON c.id = t.campaign_id{{end}}
