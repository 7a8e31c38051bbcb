-- One row per lead that was merged away, with the lead at the end of its chain of merges.
{{if has "merged_leads" -}}
SELECT m.lead_id,
  CASE WHEN m.merged_into NOT IN (SELECT lead_id FROM {{table "merged_leads"}}) THEN m.merged_into
  ELSE coalesce((
    WITH RECURSIVE chain(id) AS (
      SELECT m.merged_into
      UNION
      SELECT later.merged_into FROM chain JOIN {{table "merged_leads"}} later ON later.lead_id = chain.id
    )
    SELECT id FROM chain WHERE id NOT IN (SELECT lead_id FROM {{table "merged_leads"}})
  ), m.lead_id) END AS survivor_id -- A circle of merges has no end, so its leads stay apart.
FROM {{table "merged_leads"}} m
{{- else -}}
SELECT lead_id, lead_id AS survivor_id FROM {{table "activities"}} WHERE 0
{{- end}}
