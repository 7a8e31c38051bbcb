-- One row per campaign, with the outcomes of the emails that it sent, counted as in email_performance.
-- Sends that name no campaign share the row whose campaign_id is null.
WITH {{template "counts"}}, parts AS (
  SELECT campaign_id, {{template "count_columns"}}
  FROM counts
  {{- if has "campaigns"}}
  UNION ALL
  SELECT id, {{template "no_counts"}} FROM {{table "campaigns"}}
  {{- end}}
), totals AS (
  SELECT campaign_id,
    {{template "summed_counts" ""}}
  FROM parts GROUP BY campaign_id
), {{template "known" "campaign_id"}}
SELECT t.campaign_id, {{field "c" "campaigns" "name"}} AS name, {{field "c" "campaigns" "programId"}} AS program_id,
  coalesce({{lastKnown "programs" "name" (field "c" "campaigns" "programId")}},
    {{field "c" "campaigns" "programName"}}) AS program,
  {{template "outcomes_and_rates"}}
FROM known t
{{if has "campaigns"}}LEFT JOIN {{withDeleted "campaigns" "name" "programId" "programName"}} c ON c.id = t.campaign_id{{end}}
