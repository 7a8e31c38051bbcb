-- funnel: Funnel of people through steps
-- How many people took each step, in order, within :days of first taking the first.
-- A step is a `what` of people_timeline, whole or up to its colon; % stands for any text. :since is a date, a time or an age.
-- :steps = {{steps}}
-- :days = 30
-- :since = 1970-01-01
WITH RECURSIVE split(step, what, rest) AS (
  SELECT 0, '', :steps || ' > '
  UNION ALL SELECT step + 1, trim(substr(rest, 1, instr(rest, ' > '))), substr(rest, instr(rest, ' > ') + 3) FROM split WHERE rest != ''
), steps AS MATERIALIZED (SELECT step, what, what || ':%' AS named, what || ' (% times)' AS repeated FROM split WHERE step > 0
), people AS (
  SELECT json_group_array(json_array(s.step, unixepoch(t.time, 'subsec'))) AS acts,
    min(iif(s.step = 1, unixepoch(t.time, 'subsec'), NULL)) AS began
  FROM people_timeline t CROSS JOIN steps s ON t.what LIKE s.what OR t.what LIKE s.named OR t.what LIKE s.repeated
  WHERE t.time >= coalesce(date_trunc('second', :since), date_trunc('second', ago(:since))) AND t.what NOT GLOB '* (skipped)' AND t.what NOT GLOB '* (failed)'
    AND coalesce(t.visitor_id, t.lead_id) NOT GLOB '_PENDO_T_*'
  GROUP BY coalesce(nullif(t.email, ''), t.source || ' ' || coalesce(t.visitor_id, t.lead_id))
), reached(step, at, deadline, acts) AS (
  SELECT 1, began, began + :days * 86400, acts FROM people
  UNION ALL SELECT r.step + 1, (
    SELECT min(a.value ->> 1) FROM json_each(r.acts) a
    WHERE a.value ->> 0 = r.step + 1 AND a.value ->> 1 BETWEEN r.at AND r.deadline
      AND (a.value ->> 1 > r.at OR this.what NOT LIKE next.what)), r.deadline, r.acts
  FROM reached r JOIN steps this ON this.step = r.step JOIN steps next ON next.step = r.step + 1 WHERE r.at IS NOT NULL
), counts AS (SELECT step, count(at) AS people FROM reached GROUP BY step)
SELECT step, what, coalesce(people, 0) AS people,
  round(1.0 * coalesce(people, 0) / lag(people, 1, people) OVER (ORDER BY step), 4) AS of_previous,
  round(1.0 * coalesce(people, 0) / first_value(people) OVER (ORDER BY step), 4) AS of_first
FROM steps LEFT JOIN counts USING (step)
WHERE CASE WHEN people > 0 THEN 1 ELSE (
  SELECT iif(max(t.what LIKE steps.what OR t.what LIKE named OR t.what LIKE repeated), 1, check_step(steps.what, json_group_array(t.what)))
  FROM (SELECT DISTINCT what FROM people_timeline) t) END
ORDER BY step

-- adoption: Product use by program
-- Of the members who joined a program in the period, those who used the product at any time after joining, whether or not they had before.
-- A member is linked to the visitors who have the same email. The headline figures count a person once, however many programs they joined.
-- keys: program_id
-- chart: used_product
-- events: marketo_leads, pendo_events
-- totals: SELECT count(*) AS members, coalesce(sum(used), 0) AS used_product, avg(used) AS adoption
-- totals:   FROM (SELECT max(used) AS used FROM {{members}} GROUP BY lead_id)
-- trend: SELECT day, count(*) AS members, sum(used) AS used_product, avg(used) AS adoption
-- trend:   FROM (SELECT local_day(joined_at) AS day, max(used) AS used FROM {{members}} GROUP BY 1, lead_id) GROUP BY day
-- rows: SELECT email, joined_at, used AS used_product, lead_id, visitor_id FROM {{members}}
-- rows:   WHERE program_id = :program_id ORDER BY used DESC, joined_at, lead_id
SELECT coalesce(r.name, r.program_id) AS program, m.members, m.used_product, m.adoption, m.linked_members, r.program_id
FROM (
  SELECT program_id, count(*) AS members, sum(used) AS used_product, avg(used) AS adoption, count(visitor_id) AS linked_members
  FROM {{members}} GROUP BY program_id
) m JOIN during('marketo_program_results') r ON r.program_id = m.program_id
ORDER BY m.used_product DESC, m.members DESC, r.program_id

-- throttling: Throttling by minute
SELECT strftime('%Y-%m-%dT%H:%M:00Z', at) AS minute, source, count(*) AS calls,
  sum(waited_ms) / 1000.0 AS seconds_waited, sum(refused) AS refused
FROM _requests GROUP BY 1, 2 ORDER BY 1, 2

-- program_guides: Guides seen by leads from last quarter's programs
SELECT p.name AS program, g.name AS guide, count(DISTINCT l.id) AS leads
FROM marketo_program_members m JOIN marketo_programs p ON p.id = m.program_id
JOIN marketo_leads l ON l.id = m.lead_id
JOIN (SELECT DISTINCT lower(v.metadata_agent_email) AS email, e.guide_id
  FROM pendo_guide_events e JOIN pendo_visitors v USING (visitor_id)
  WHERE e.type = 'guideSeen') seen ON seen.email = lower(l.email)
JOIN pendo_guide_names g ON g.id = seen.guide_id
WHERE m.membership_date >= date('now', '-3 months')
GROUP BY p.id, g.id ORDER BY leads DESC
