-- activity: Activity by type and day
SELECT local_day(a.activity_date) AS day, t.name AS type, count(*) AS activities
FROM marketo_activities a
LEFT JOIN marketo_activity_type_names t ON t.id = a.activity_type_id
GROUP BY 1, 2 ORDER BY 1, 2

-- emails: Emails
-- The sends of the period and what came of them, whenever that happened. One campaign's sends of an email to a person count once,
-- when the first went out. Bots are left out. The open and click rates are of those delivered.
-- keys: email_id
-- chart: sent
-- events: marketo_activities
-- totals: SELECT coalesce(sum(sent), (SELECT 0 FROM marketo_email_coverage WHERE sends_from < '9999')) AS sent,
-- totals:   iif(count(delivered) = count(*), 1.0 * sum(delivered) / sum(sent), NULL) AS delivery_rate,
-- totals:   iif(count(opened + delivered) = count(*), 1.0 * sum(opened) / sum(delivered), NULL) AS open_rate,
-- totals:   iif(count(clicked + delivered) = count(*), 1.0 * sum(clicked) / sum(delivered), NULL) AS click_rate
-- totals:   FROM during('marketo_email_totals')
-- trend: SELECT local_day(sent_at) AS day, count(*) AS sent,
-- trend:   iif(count(delivered) = count(*), avg(delivered), NULL) AS delivery_rate,
-- trend:   iif(count(opened + delivered) = count(*), 1.0 * sum(opened) / sum(delivered), NULL) AS open_rate,
-- trend:   iif(count(clicked + delivered) = count(*), 1.0 * sum(clicked) / sum(delivered), NULL) AS click_rate
-- trend:   FROM during('marketo_email_send_outcomes') WHERE sent GROUP BY 1
-- rows: SELECT sent_at, delivered, opened, clicked, hard_bounced, soft_bounced, unsubscribed, lead_id, campaign_id
-- rows:   FROM during('marketo_email_outcomes') WHERE sent AND coalesce(email_id, '') = coalesce(:email_id, '') ORDER BY sent_at, lead_id
SELECT coalesce(name, email_id) AS email, sent, delivered, opened, clicked, open_rate, click_rate, bounced, unsubscribed, email_id
FROM during('marketo_email_performance') ORDER BY sent DESC, email_id

-- programs: Programs
-- The members who joined in the period, the successes reached in it, and the period costs that start in it. Removed members do not count.
-- keys: program_id
-- chart: new_members
-- events: none
-- totals: SELECT iif(count(*), sum(new_members), 0) AS new_members, iif(count(*), sum(successes), 0) AS successes, sum(cost) AS cost
-- totals:   FROM during('marketo_program_events')
-- trend: SELECT local_day(time) AS day, sum(new_members) AS new_members, sum(successes) AS successes, sum(cost) AS cost
-- trend:   FROM during('marketo_program_events') GROUP BY 1
-- rows: SELECT time, new_members, successes, cost, lead_id FROM during('marketo_program_events') WHERE program_id = :program_id ORDER BY time, lead_id
SELECT coalesce(name, program_id) AS program, new_members, successes, cost, cost_per_success, channel, program_id
FROM during('marketo_program_results') ORDER BY new_members DESC, successes DESC, program_id

-- leads: New leads
-- The leads created in the period, by the source and status that they have now. Those since deleted or merged away do not count.
-- keys: source, status
-- chart: new_leads
-- totals: SELECT count(*) AS new_leads FROM during('marketo_new_leads')
-- trend: SELECT local_day(created_at) AS day, count(*) AS new_leads FROM during('marketo_new_leads') GROUP BY 1
-- rows: SELECT email, created_at, lead_id FROM during('marketo_new_leads')
-- rows:   WHERE coalesce(source, '') = coalesce(CAST(:source AS TEXT), '') AND coalesce(status, '') = coalesce(CAST(:status AS TEXT), '') ORDER BY created_at, lead_id
SELECT source, status, count(*) AS new_leads, 1.0 * count(*) / sum(count(*)) OVER () AS share
FROM during('marketo_new_leads') GROUP BY source, status ORDER BY new_leads DESC, source, status

-- pipeline: Pipeline
-- The amount of the opportunities created in the period, and of those won in it. Each is split evenly over the earlier program successes
-- of the leads with a role in it, so a program can have part of an opportunity.
-- keys: program_id
-- chart: pipeline
-- events: none
-- totals: SELECT iif(count(*), round(sum(pipeline), 2), 0) AS pipeline, iif(count(*), round(sum(won_amount), 2), 0) AS won_amount,
-- totals:   iif(count(*), CAST(round(sum(opportunities)) AS INTEGER), 0) AS opportunities,
-- totals:   iif(count(*), CAST(round(sum(won_opportunities)) AS INTEGER), 0) AS won_opportunities
-- totals:   FROM during('marketo_pipeline_shares')
-- trend: SELECT local_day(iif(creating, created_at, closed_at)) AS day, round(sum(creating * pipeline), 2) AS pipeline, round(sum(winning * won_amount), 2) AS won_amount,
-- trend:   CAST(round(sum(creating * opportunities)) AS INTEGER) AS opportunities, CAST(round(sum(winning * won_opportunities)) AS INTEGER) AS won_opportunities
-- trend:   FROM during('marketo_pipeline_shares') CROSS JOIN (SELECT 1 AS creating, 0 AS winning UNION ALL SELECT 0, 1)
-- trend:   WHERE iif(creating, opportunities, won_opportunities) IS NOT 0 GROUP BY 1
-- rows: SELECT opportunity, pipeline, won_amount, opportunities, won_opportunities, created_at, closed_at, marketo_guid FROM during('marketo_pipeline_shares')
-- rows:   WHERE coalesce(program_id, '') = coalesce(:program_id, '') ORDER BY pipeline DESC, won_amount DESC, marketo_guid
SELECT coalesce(name, program_id, '(no program)') AS program, pipeline, won_amount, opportunities, won_opportunities, program_id
FROM during('marketo_pipeline_by_program') WHERE influenced IS NOT 0 ORDER BY pipeline DESC, won_amount DESC, program_id

-- lead_values: Each lead's value of a field on a past day
-- The leads that existed at the end of the day :on, each with the value that its :field had then.
WITH day AS MATERIALIZED (
  -- ends has no Z, so that it sorts before that second however a time is spelt.
  SELECT day, substr(date_trunc('day', date(day, '+1 day')), 1, 19) AS ends
  FROM (SELECT local_day(CASE WHEN :on GLOB '[0-9]*[a-y]' THEN ago(:on) WHEN typeof(:on) = 'text' THEN :on END) AS day)
), copies AS MATERIALIZED (
  SELECT id, created_at, updated_at, nullif(_value, '') AS value, _field, _label, _type, _deleted_at, coalesce(_valid_to, '9') AS until,
    iif(_deleted_at IS NULL, _as_of, coalesce(_valid_from, _as_of)) AS read_at -- A deletion moves _as_of.
  FROM field_versions('marketo_leads', :field, 'lead_field_labels')
), field AS MATERIALIZED (
  SELECT _field AS name, _label AS label, _type AS type FROM copies LIMIT 1
), checked AS MATERIALIZED (
  SELECT max(refuse(CASE
    WHEN day IS NULL THEN printf('%.40Q is no day; write one such as on=2026-03-01 or on=7d', :on)
    WHEN leads_to IS NULL THEN 'not all leads are fetched yet; let `tapdeck sync` finish'
    WHEN day > local_day(max(now(), leads_to)) THEN day || ' is still to come; choose an earlier day'
    WHEN name IS NULL OR (activity_type_id = 22 AND type NOT IN ('integer', 'number')) THEN NULL
    WHEN name = 'updatedAt' THEN 'Marketo logs no changes of updatedAt; for days since the first sync, use `tapdeck query --as-of`'
    WHEN label IS NULL THEN 'the file lacks the display names of lead fields; run `tapdeck sync`'
    WHEN from_time IS NULL THEN printf('activities of type %d (%s) are not fetched; add it to activity_types and run `tapdeck sync`',
      activity_type_id, iif(activity_type_id = 13, 'Change Data Value', 'Change Score'))
    WHEN ends < substr(expired_to, 1, 19) THEN printf('Marketo had deleted its data changes from before %s when they were fetched; choose that day or a later one', local_day(expired_to))
    WHEN ends < substr(from_time, 1, 19) THEN printf('data changes are fetched only from %s; choose that day or a later one, or run `tapdeck sync` with a start_date of %s (Marketo keeps them for 90 days)', local_day(from_time), day)
    WHEN unixepoch(to_time) < unixepoch(leads_to) - 3600 THEN printf('activities are fetched only until %s, and leads until later; run `tapdeck sync`, without an end_date', local_time(to_time))
    WHEN min(to_time, leads_to) < iif(day >= local_day(now()), substr(date_trunc('day', day), 1, 19), ends)
      THEN printf('the file knows only what happened until %s; run `tapdeck sync`', local_time(min(to_time, leads_to)))
    END)) AS refusal
  FROM day CROSS JOIN marketo_change_coverage LEFT JOIN field
), removals AS MATERIALIZED (
  SELECT * FROM marketo_lead_removals
), spelt AS (
  SELECT c.lead_id, c.time, c.marketo_guid AS id, c.fetched_at, f.type, side, iif(side = 'old', c.old, c.new) AS value
  FROM field f CROSS JOIN marketo_lead_changes c CROSS JOIN (SELECT 'old' AS side UNION ALL SELECT 'new')
  WHERE c.field COLLATE NOCASE IN (f.label, f.name) AND c.old IS NOT c.new
), typed AS (
  -- An activity spells a value in its own way.
  SELECT lead_id, time, id, fetched_at, side, CASE
    WHEN type = 'boolean' THEN coalesce(lower(value) IN ('1', 'true'), 0)
    WHEN type IN ('integer', 'number') THEN iif(value = CAST(value AS NUMERIC), CAST(value AS NUMERIC), value)
    WHEN type = 'date' THEN coalesce(date(substr(value, 1, 10)), value)
    WHEN type GLOB 'time*' AND value GLOB '????-??-??*' THEN coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', value), strftime('%Y-%m-%dT%H:%M:%SZ', date_trunc('second', value)), value)
    ELSE CAST(value AS TEXT) END AS value
  FROM spelt
), changes AS MATERIALIZED (
  -- A survivor inherits activities, so one from before a merge that was fetched after it may be the other lead's.
  SELECT lead_id, time, max(iif(side = 'old', value, NULL)) AS old, max(iif(side = 'new', value, NULL)) AS new,
    row_number() OVER (PARTITION BY lead_id ORDER BY time, length(id), id) AS turn,
    lead_id IN (SELECT merged_into FROM removals) AND EXISTS (
      SELECT 1 FROM removals r WHERE r.merged_into = t.lead_id AND r.time >= t.time AND substr(r.time, 1, 19) <= t.fetched_at) AS doubtful
  FROM typed t GROUP BY id
), dated AS (
  -- A copy held until the next was seen or, if updated_at moved with that one, until then.
  SELECT id, value, read_at, until, min(created_at) OVER whole AS created_at, last_value(_deleted_at) OVER whole AS deleted_at,
    lead(value) OVER whole AS next_value, lead(until) OVER whole IS NULL AS is_last,
    iif(lead(updated_at) OVER whole > updated_at, min(lead(updated_at) OVER whole, until), until) AS replaced_at
  FROM copies
  WINDOW whole AS (PARTITION BY id ORDER BY until ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
), held AS MATERIALIZED (
  SELECT id, value, read_at, min(until) AS until, is_last, next_value, created_at, deleted_at
  FROM day CROSS JOIN dated WHERE is_last OR (replaced_at >= ends AND next_value IS NOT value) GROUP BY id
), leads AS MATERIALIZED (
  SELECT id, value, read_at, iif(is_last, '9', until) AS until, iif(is_last, value, next_value) AS later_value
  FROM day CROSS JOIN held WHERE coalesce(created_at, '') < ends AND coalesce(deleted_at, '9') >= ends
  UNION ALL -- Those that went before the file held them are known by their activities, or by their ids, which only rise.
  SELECT r.lead_id, NULL, '', '9', NULL
  FROM day CROSS JOIN (SELECT lead_id, min(time) AS time FROM removals GROUP BY lead_id) r
  WHERE r.time >= ends AND r.lead_id NOT IN (SELECT id FROM held) AND coalesce(
    (SELECT min(+activity_date) < ends FROM marketo_activities WHERE lead_id = r.lead_id AND (+activity_type_id = 12 OR +activity_date < ends)),
    r.lead_id < (SELECT max(id) FROM day CROSS JOIN held WHERE created_at < ends))
), around AS MATERIALIZED (
  SELECT l.*, min(iif(c.time >= ends AND c.time <= l.until, c.turn, NULL)) AS first, max(iif(c.time >= ends AND c.time <= l.until, c.turn, NULL)) AS last,
    max(iif(c.time < ends AND c.time >= substr(l.read_at, 1, 19) AND NOT (c.doubtful AND c.new IS NOT l.later_value AND l.read_at != ''), c.turn, NULL)) AS missed,
    max(c.doubtful AND c.time >= ends AND c.time <= l.until) AND l.read_at != '' AS doubtful
  FROM day CROSS JOIN leads l LEFT JOIN changes c ON c.lead_id = l.id GROUP BY l.id
), undone(id, value, turn, first) AS (
  -- Going back, a doubtful change is the lead's own only if it led to the value that the lead had.
  SELECT id, later_value, last, first FROM around WHERE doubtful
  UNION ALL SELECT u.id, iif(c.doubtful AND c.new IS NOT u.value, u.value, c.old), u.turn - 1, u.first
  FROM undone u CROSS JOIN (SELECT * FROM changes WHERE lead_id IN (SELECT id FROM around WHERE doubtful) LIMIT -1) c ON c.lead_id = u.id AND c.turn = u.turn
  WHERE u.turn >= u.first
), answers AS (
  -- The first change after the day says what the value was. Without one, the copy does, or a change that came after the copy.
  SELECT a.id, CASE WHEN a.first THEN c.old WHEN a.missed THEN c.new ELSE a.value END AS value
  FROM around a LEFT JOIN changes c ON c.lead_id = a.id AND c.turn = coalesce(a.first, a.missed) WHERE a.doubtful IS NOT 1
  UNION ALL SELECT id, value FROM undone WHERE turn < first
)
SELECT id AS lead_id, value FROM checked CROSS JOIN answers WHERE refusal IS NULL ORDER BY id
