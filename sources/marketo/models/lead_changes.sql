-- One row per data or score change, without those marked as skipped or failed. field is the display name, and an empty value is null.
-- lead_id is the lead that Marketo named at fetched_at, which after a merge is the survivor.
SELECT a.lead_id, coalesce(a.primary_attribute_value, CAST(a.primary_attribute_value_id AS TEXT)) AS field, a.activity_date AS time,
  -- An export and the feed spell an empty value differently.
  CASE WHEN json_valid(a.attributes) THEN nullif(json_extract(a.attributes, '$."Old Value"'), '') END AS old,
  CASE WHEN json_valid(a.attributes) THEN nullif(json_extract(a.attributes, '$."New Value"'), '') END AS new,
  a.activity_type_id = 22 AS is_score, a.marketo_guid, a._as_of AS fetched_at
FROM {{table "activities"}} a
WHERE a.activity_type_id IN (13, 22) AND a.lead_id IS NOT NULL
  AND coalesce(lower({{field "a" "activities" "actionResult"}}), '') NOT IN ('skipped', 'failed')
