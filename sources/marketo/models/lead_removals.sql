-- One row per report that a lead was deleted or merged away, whether or not the file ever held that lead.
SELECT a.lead_id, a.activity_date AS time, NULL AS merged_into
FROM {{if has "deleted_leads"}}{{table "deleted_leads"}} a{{else}}{{table "activities"}} a WHERE 0{{end}}
{{- if has "merged_leads"}}
UNION ALL SELECT lead_id, activity_date, merged_into FROM {{table "merged_leads"}}
{{- end}}
