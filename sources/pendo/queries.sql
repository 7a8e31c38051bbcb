-- guides: Guide completion
SELECT guide, started, reached_end FROM (
  SELECT coalesce(guide_name, guide_id) AS guide, step, first_value(visitors) OVER (PARTITION BY guide_id ORDER BY step) AS started,
    visitors AS reached_end, max(step) OVER (PARTITION BY guide_id) AS steps
  FROM pendo_guide_funnel WHERE step IS NOT NULL)
WHERE step = steps ORDER BY started DESC, guide

-- pages: Top pages
-- visitors are the identified ones; views take in all traffic.
SELECT p.name AS page,
  count(DISTINCT iif(e.visitor_id GLOB '_PENDO_T_*', NULL, nullif(e.visitor_id, ''))) AS visitors,
  sum(e.num_events) AS views
FROM pendo_page_events e JOIN pendo_page_names p ON p.id = e.page_id
GROUP BY p.id ORDER BY views DESC
