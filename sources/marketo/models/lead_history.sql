-- One row per value that a lead's field has had, from data and score changes: it held from valid_from until before valid_to.
-- valid_to is null for the current value. The first change's Old Value, unless empty, gives a row whose valid_from is null.
-- Changes go by time and then id, without those that were skipped, failed or changed nothing.
-- A lead that was merged away keeps its own history, which ends at the merge; survivor_id is the lead that it became.
-- Marketo gives its changes to the survivor too, so where the survivor's row says otherwise, that value holds from the merge on.
{{- $merges := has "merged_leads"}}
WITH changes AS (
  SELECT lead_id, field, time, marketo_guid AS id, is_score, new, old FROM {{model "lead_changes"}}
  LIMIT -1 -- Keeps the attributes out of the sort.
), ordered AS (
  SELECT *, lead(time) OVER in_turn AS next_time, row_number() OVER in_turn AS turn
    {{- if $merges}}, lag(new, 1, old) OVER in_turn AS previous{{end}}
  FROM changes
  WHERE new IS NOT old -- The feed does not say that a change was skipped.
  -- Ids are digits held as text, so the shorter one is the smaller.
  WINDOW in_turn AS (PARTITION BY lead_id, field ORDER BY time, length(id), id ROWS CURRENT ROW)
{{- if $merges}}
), inherited AS (
  -- The last change of a field may be another lead's if a merge came after it, and before it was fetched.
  SELECT *, CASE WHEN next_time IS NULL AND lead_id IN (SELECT merged_into FROM {{table "merged_leads"}}) THEN
    (SELECT max(m.activity_date) FROM {{table "merged_leads"}} m WHERE m.merged_into = o.lead_id AND +m.activity_date >= o.time
      AND +m.activity_date <= (SELECT substr(_as_of, 1, 19) || 'Z' FROM {{table "activities"}} WHERE marketo_guid = o.id)
      AND o.lead_id NOT IN (SELECT lead_id FROM {{table "merged_leads"}})) END AS merged_at
  FROM ordered o
), checked AS (
  -- own is the lead's own value in an array, or null if the file does not have it.
  SELECT *, {{if has "leads"}}CASE WHEN merged_at IS NOT NULL THEN coalesce({{range $leads := liveAndDeleted "leads"}}(
    SELECT CASE (SELECT key FROM json_each({{remembered "lead_field_labels"}}) WHERE value = i.field)
      {{- range $name, $column := columns "leads"}}
      WHEN {{$name}} THEN json_array(l.{{$column}})
      {{- end}} END
    FROM {{$leads}} l
    WHERE l.id = i.lead_id AND (l._as_of >= i.time OR (SELECT max(to_time) FROM ({{fetchedParts "leads"}})) >= i.time)
  ), {{end}}NULL) END{{else}}NULL{{end}} AS own
  FROM inherited i
), judged AS (
  SELECT *, CASE WHEN merged_at IS NULL THEN NULL
    WHEN own IS NULL THEN iif(CAST(old AS TEXT) IS CAST(previous AS TEXT), NULL, merged_at)
    ELSE (
      SELECT iif(CASE typeof(value)
        WHEN 'null' THEN new IS NULL
        WHEN 'text' THEN value = coalesce(CAST(new AS TEXT), '') OR (value GLOB '????-??-??*' AND julianday(value) = julianday(new))
        ELSE CAST(value AS NUMERIC) = CASE lower(coalesce(new, 0)) WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE coalesce(new, 0) END END, NULL, merged_at)
      FROM json_each(own)
    ) END AS overruled_at
  FROM checked
{{- else}}
), judged AS (
  SELECT *, NULL AS own, NULL AS overruled_at FROM ordered
{{- end}}
), spans AS (
  -- A change gives its own row, and may give the one before it and the one after it.
  SELECT lead_id, field, is_score, iif(step = 1, NULL, id) AS id,
    CASE step WHEN -1 THEN old WHEN 0 THEN new ELSE nullif(json_extract(own, '$[0]'), '') END AS value,
    CASE step WHEN 0 THEN time WHEN 1 THEN overruled_at END AS valid_from,
    CASE step WHEN -1 THEN time WHEN 0 THEN coalesce(next_time, overruled_at) END AS valid_to,
    turn + step AS version
  FROM judged CROSS JOIN (SELECT -1 AS step UNION ALL SELECT 0 UNION ALL SELECT 1)
  WHERE CASE step WHEN -1 THEN turn = 1 AND old IS NOT NULL WHEN 0 THEN 1 ELSE overruled_at IS NOT NULL END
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
