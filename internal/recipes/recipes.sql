-- Activity by type and day
SELECT date(a.activity_date) AS day, t.name AS type, count(*) AS activities
FROM marketo_activities a
LEFT JOIN marketo_activity_types t ON t.id = a.activity_type_id
GROUP BY 1, 2 ORDER BY 1, 2

-- Email funnel
SELECT a.primary_attribute_value AS email,
  sum(t.name = 'Send Email') AS sent, sum(t.name = 'Email Delivered') AS delivered,
  sum(t.name = 'Open Email') AS opened, sum(t.name = 'Click Email') AS clicked
FROM marketo_activities a JOIN marketo_activity_types t ON t.id = a.activity_type_id
WHERE t.name IN ('Send Email', 'Email Delivered', 'Open Email', 'Click Email')
GROUP BY 1 ORDER BY sent DESC

-- Guide completion
WITH last AS (SELECT guide_id, id, max(position) FROM pendo_guide_steps GROUP BY 1)
SELECT g.name AS guide, count(DISTINCT e.visitor_id) AS started,
  count(DISTINCT iif(e.guide_step_id = last.id, e.visitor_id, NULL)) AS reached_end
FROM pendo_guide_events e JOIN pendo_guides g ON g.id = e.guide_id
JOIN last USING (guide_id)
WHERE e.type = 'guideSeen' GROUP BY g.id ORDER BY started DESC

-- Top pages
SELECT p.name AS page, count(DISTINCT e.visitor_id) AS visitors,
  sum(e.num_events) AS views
FROM pendo_page_events e JOIN pendo_pages p ON p.id = e.page_id
GROUP BY p.id ORDER BY views DESC

-- Throttling by minute
SELECT strftime('%Y-%m-%dT%H:%M:00Z', at) AS minute, source, count(*) AS calls,
  sum(waited_ms) / 1000.0 AS seconds_waited, sum(refused) AS refused
FROM _requests GROUP BY 1, 2 ORDER BY 1, 2

-- Guides seen by leads from last quarter's programs
SELECT p.name AS program, g.name AS guide, count(DISTINCT l.id) AS leads
FROM marketo_program_members m JOIN marketo_programs p ON p.id = m.program_id
JOIN marketo_leads l ON l.id = m.lead_id
JOIN (SELECT DISTINCT lower(v.metadata_agent_email) AS email, e.guide_id
  FROM pendo_guide_events e JOIN pendo_visitors v USING (visitor_id)
  WHERE e.type = 'guideSeen') seen ON seen.email = lower(l.email)
JOIN pendo_guides g ON g.id = seen.guide_id
WHERE m.membership_date >= date('now', '-3 months') AND m._deleted_at IS NULL
GROUP BY p.id, g.id ORDER BY leads DESC
