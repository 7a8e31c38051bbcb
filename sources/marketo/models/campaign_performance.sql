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
    sum(sent) AS sent, sum(delivered) AS delivered, sum(bounced) AS bounced,
    sum(hard_bounced) AS hard_bounced, sum(soft_bounced) AS soft_bounced, sum(opened) AS opened,
    sum(clicked) AS clicked, sum(unsubscribed) AS unsubscribed, sum(opens_without_send) AS opens_without_send,
    sum(clicks_without_send) AS clicks_without_send
  FROM parts GROUP BY campaign_id
)
SELECT t.campaign_id, {{field "c" "campaigns" "name"}} AS name, {{field "c" "campaigns" "programId"}} AS program_id,
  coalesce({{if has "programs"}}(SELECT name FROM {{table "programs"}} WHERE id = {{field "c" "campaigns" "programId"}}){{else}}NULL{{end}},
    {{field "c" "campaigns" "programName"}}) AS program,
  t.sent, t.delivered, t.bounced, t.hard_bounced, t.soft_bounced,
  t.opened, t.clicked, t.unsubscribed, t.opens_without_send, t.clicks_without_send,
  1.0 * t.delivered / t.sent AS delivery_rate,
  1.0 * t.bounced / t.sent AS bounce_rate,
  1.0 * t.opened / t.delivered AS open_rate,
  1.0 * t.clicked / t.delivered AS click_rate,
  1.0 * t.clicked / t.opened AS click_to_open_rate,
  1.0 * t.unsubscribed / t.delivered AS unsubscribe_rate
FROM totals t
{{if has "campaigns"}}LEFT JOIN {{table "campaigns"}} c ON c.id = t.campaign_id{{end}}
