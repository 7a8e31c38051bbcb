-- One row per email id: how many of its sends were delivered, bounced, opened, clicked or led to an unsubscribe.
-- It counts sends, not events, without skipped or failed sends and without bots. Opens that have no send are counted apart.
-- Rates are fractions: delivery and bounce of sent; open, click and unsubscribe of delivered.
-- The program is the one that holds the email or else, if there is just one, that of the campaigns that sent it.
WITH parts AS (
  SELECT email_id, _activity,
    {{if has "campaigns"}}(SELECT program_id FROM {{table "campaigns"}} c WHERE c.id = campaign_id){{else}}NULL{{end}} AS sender,
    NULL AS holder,
    sent, delivered, bounced, hard_bounced, soft_bounced,
    opened, clicked, unsubscribed, opens_without_send, clicks_without_send
  FROM {{model "email_totals"}}
  {{- if has "emails"}}
  UNION ALL
  SELECT id, NULL, NULL,
    CASE WHEN NOT json_valid(folder) THEN NULL
      WHEN lower(json_extract(folder, '$.type')) = 'program' THEN CAST(json_extract(folder, '$.value') AS INTEGER) END,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0
  FROM {{table "emails"}} WHERE _deleted_at IS NULL
  {{- end}}
), totals AS (
  SELECT email_id, max(_activity) AS activity,
    coalesce(max(holder), CASE WHEN min(sender) = max(sender) THEN min(sender) END) AS program_id,
    {{template "summed_outcomes"}}
  FROM parts GROUP BY email_id
)
SELECT t.email_id,
  coalesce({{if has "emails"}}(SELECT name FROM {{table "emails"}} WHERE id = t.email_id){{else}}NULL{{end}},
    (SELECT primary_attribute_value FROM {{table "activities"}} WHERE rowid = t.activity)) AS name,
  t.program_id,
  {{if has "programs"}}(SELECT name FROM {{table "programs"}} WHERE id = t.program_id){{else}}NULL{{end}} AS program,
  {{template "outcomes_and_rates"}}
FROM totals t
