-- One row per value that a lead's field has had, from data and score changes: it held from valid_from until before valid_to.
-- valid_to is null for the current value. The first change's Old Value, unless empty, gives a row whose valid_from is null.
-- Changes go by time and then id, without those that were skipped, failed or changed nothing.
-- A lead that was merged away keeps its own history, which ends at the merge; survivor_id is the lead that it became.
{{- $merges := has "merged_leads"}}
WITH changes AS (
  SELECT a.lead_id, coalesce(a.primary_attribute_value, CAST(a.primary_attribute_value_id AS TEXT)) AS field,
    a.activity_date AS time, a.marketo_guid AS id, a.activity_type_id = 22 AS is_score,
    -- An export and the feed spell an empty value differently.
    CASE WHEN json_valid(a.attributes) THEN nullif(json_extract(a.attributes, '$."New Value"'), '') END AS new,
    CASE WHEN json_valid(a.attributes) THEN nullif(json_extract(a.attributes, '$."Old Value"'), '') END AS old
  FROM {{table "activities"}} a
  WHERE a.activity_type_id IN (13, 22) AND a.lead_id IS NOT NULL
    AND coalesce(lower({{field "a" "activities" "actionResult"}}), '') NOT IN ('skipped', 'failed')
  LIMIT -1 -- Keeps the attributes out of the sort.
), ordered AS (
  SELECT *, lead(time) OVER in_turn AS next_time, row_number() OVER in_turn AS turn
  FROM changes
  WHERE new IS NOT old -- The feed does not say that a change was skipped.
  -- Ids are digits held as text, so the shorter one is the smaller.
  WINDOW in_turn AS (PARTITION BY lead_id, field ORDER BY time, length(id), id ROWS CURRENT ROW)
), spans AS (
  SELECT lead_id, field, is_score, id,
    iif(earlier, old, new) AS value,
    iif(earlier, NULL, time) AS valid_from,
    iif(earlier, time, next_time) AS valid_to,
    turn - earlier AS version
  FROM ordered CROSS JOIN (SELECT 1 AS earlier UNION ALL SELECT 0)
  WHERE NOT earlier OR (turn = 1 AND old IS NOT NULL)
)
SELECT lead_id, field,
  CASE WHEN is_score AND value = CAST(value AS NUMERIC) THEN CAST(value AS NUMERIC) ELSE value END AS value,
  valid_from,
  {{if $merges -}}
  coalesce(valid_to, (SELECT max(coalesce(m.activity_date, valid_from), valid_from) FROM {{table "merged_leads"}} m WHERE m.lead_id = a.lead_id)) AS valid_to
  {{- else}}valid_to{{end}},
  version, id AS marketo_guid,
  {{template "survivor"}} AS survivor_id
FROM spans a
