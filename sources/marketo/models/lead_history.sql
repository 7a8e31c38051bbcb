-- One row per value that a lead's field has had, from data and score changes: it held from valid_from until before valid_to.
-- valid_to is null for the current value. The first change's Old Value gives a row whose valid_from is null.
-- Changes go by time and then id, without skipped or failed ones. Those of a merged lead count as its survivor's.
WITH changes AS (
  SELECT
    {{if has "merged_leads" -}}
    iif(a.lead_id IN (SELECT lead_id FROM {{table "merged_leads"}}),
      (SELECT survivor_id FROM {{model "lead_survivors"}} s WHERE s.lead_id = a.lead_id), a.lead_id)
    {{- else}}a.lead_id{{end}} AS lead_id,
    coalesce(a.primary_attribute_value, CAST(a.primary_attribute_value_id AS TEXT)) AS field,
    a.activity_date AS time, a.marketo_guid AS id, a.activity_type_id = 22 AS is_score,
    CASE WHEN json_valid(a.attributes) THEN json_extract(a.attributes, '$."New Value"') END AS new,
    CASE WHEN json_valid(a.attributes) THEN a.attributes -> '$."Old Value"' END AS old_json
  FROM {{table "activities"}} a
  WHERE a.activity_type_id IN (13, 22) AND a.lead_id IS NOT NULL
    AND coalesce(lower({{field "a" "activities" "actionResult"}}), '') NOT IN ('skipped', 'failed')
  LIMIT -1 -- Keeps the attributes out of the sort.
), ordered AS (
  SELECT *, lead(time) OVER in_turn AS next_time, row_number() OVER in_turn AS turn
  FROM changes
  -- Ids are digits held as text, so the shorter one is the smaller.
  WINDOW in_turn AS (PARTITION BY lead_id, field ORDER BY time, length(id), id ROWS CURRENT ROW)
), spans AS (
  SELECT lead_id, field, is_score, id,
    iif(earlier, json_extract(old_json, '$'), new) AS value,
    iif(earlier, NULL, time) AS valid_from,
    iif(earlier, time, next_time) AS valid_to,
    turn - earlier AS version
  FROM ordered CROSS JOIN (SELECT 1 AS earlier UNION ALL SELECT 0)
  WHERE NOT earlier OR (turn = 1 AND old_json IS NOT NULL)
)
SELECT lead_id, field,
  CASE WHEN is_score AND value = CAST(value AS NUMERIC) THEN CAST(value AS NUMERIC) ELSE value END AS value,
  valid_from, valid_to, version, id AS marketo_guid
FROM spans
