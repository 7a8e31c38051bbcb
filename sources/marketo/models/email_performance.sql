-- One row per email id: how many of its sends were delivered, bounced, opened, clicked or led to an unsubscribe, by Marketo's rules.
-- One campaign's sends to a person count once. A click or unsubscribe is an open, an open is a delivery, and an unopened bounce is none.
-- Skipped and failed sends and bots are left out, and opens that have no send are counted apart.
-- A count is null if the activities for it were not all fetched. Rates are fractions: delivery and bounce of sent; the rest of delivered.
-- The program is the one that holds the email or else, if there is just one, that of the campaigns that sent it.
WITH {{template "counts"}}, parts AS (
  SELECT email_id, name,
    {{lastKnown "campaigns" "programId" "counts.campaign_id"}} AS sender,
    NULL AS holder,
    {{template "count_columns"}}
  FROM counts
  {{- if has "emails"}}
  UNION ALL
  SELECT id, NULL, NULL,
    CASE WHEN NOT json_valid(folder) THEN NULL
      WHEN lower(json_extract(folder, '$.type')) = 'program' THEN CAST(json_extract(folder, '$.value') AS INTEGER) END,
    {{template "no_counts"}}
  FROM {{table "emails"}}
  {{- end}}
), totals AS (
  SELECT email_id, max(name) AS name,
    coalesce(max(holder), CASE WHEN min(sender) = max(sender) THEN min(sender) END) AS program_id,
    {{template "summed_counts" ""}}
  FROM parts GROUP BY email_id
), {{template "known" "email_id, name, program_id"}}
SELECT t.email_id,
  coalesce({{lastKnown "emails" "name" "t.email_id"}}, t.name) AS name,
  t.program_id,
  {{lastKnown "programs" "name" "t.program_id"}} AS program,
  {{template "outcomes_and_rates"}}
FROM known t{{if bounded}} WHERE t.sent > 0{{end}}
