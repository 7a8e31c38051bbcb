-- One row per send, with a 1 or 0 for each thing that came of it, however often.
-- A send is a lead, an email, a campaign and a Campaign Run ID; nulls match, and merged leads count as their survivor.
-- Skipped and failed sends, and bots' opens and clicks, are left out. Where sent is 0, the events have no send in the file.
SELECT email_id, campaign_id, lead_id, run_id,
  max(type = 6) AS sent,
  max(type = 7) AS delivered,
  max(type = 8) AS hard_bounced,
  max(type = 27) AS soft_bounced,
  max(type = 10) AS opened,
  max(type = 11) AS clicked,
  max(type = 9) AS unsubscribed,
  max(activity) AS _activity -- The rowid of an activity that names the email.
FROM (
  SELECT a.primary_attribute_value_id AS email_id, a.campaign_id, a.activity_type_id AS type,
    iif(a.primary_attribute_value IS NULL, NULL, a.rowid) AS activity,
    {{if has "merged_leads" -}}
    iif(a.lead_id IN (SELECT lead_id FROM {{table "merged_leads"}}),
      (SELECT survivor_id FROM {{model "lead_survivors"}} s WHERE s.lead_id = a.lead_id), a.lead_id)
    {{- else}}a.lead_id{{end}} AS lead_id,
    CASE WHEN json_valid(a.attributes) THEN nullif(CAST(json_extract(a.attributes, '$."Campaign Run ID"') AS TEXT), '') END AS run_id
  FROM {{table "activities"}} a
  -- These are a large share of the table, so one scan beats the index on the type.
  WHERE (+a.activity_type_id BETWEEN 6 AND 11 OR +a.activity_type_id = 27) AND CASE
    WHEN a.activity_type_id = 6 THEN coalesce({{field "a" "activities" "actionResult"}}, '') COLLATE NOCASE NOT IN ('skipped', 'failed')
    WHEN a.activity_type_id NOT IN (10, 11) THEN 1
    WHEN instr(a.attributes, 'Bot Activity') AND json_valid(a.attributes) THEN
      (lower(trim(json_extract(a.attributes, '$."Bot Activity"'))) IN ('1', '1.0', 'true', 't', 'yes', 'y')
      OR lower(trim(json_extract(a.attributes, '$."Is Bot Activity"'))) IN ('1', '1.0', 'true', 't', 'yes', 'y')) IS NOT TRUE
    ELSE 1 END
  LIMIT -1 -- Keeps the attributes out of the sort.
)
GROUP BY lead_id, email_id, campaign_id, run_id
