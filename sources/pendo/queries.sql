-- active: Active visitors
-- The distinct identified visitors, and the distinct accounts, that used the product. Each counts once, however many days they came.
-- totals: SELECT visitors, accounts FROM during('pendo_visit_totals')
-- trend: SELECT day, count(DISTINCT visitor_id) AS visitors, count(DISTINCT account_id) AS accounts FROM during('pendo_visits') GROUP BY day
-- rows: SELECT visitor_id, count(DISTINCT day) AS days, sum(minutes) AS minutes, max(day) AS last_visit
-- rows: FROM during('pendo_visits') WHERE visitor_id IS NOT NULL GROUP BY visitor_id ORDER BY 2 DESC, 3 DESC, 1
SELECT visitors, accounts, events, minutes FROM during('pendo_visit_totals')

-- nps: Net Promoter Score
-- The percentage of promoters (9 or 10) minus that of detractors (0 to 6), from each identified visitor's latest answer
-- to each poll in the period.
-- keys: guide_id, poll_id
-- chart: score
-- totals: SELECT 100.0 * sum(promoters - detractors) / sum(responses) AS nps, coalesce(sum(responses), 0) AS responses FROM during('pendo_nps')
-- trend: SELECT day, 100.0 * sum((rating >= 9) - (rating <= 6)) / count(*) AS nps, count(*) AS responses
-- trend: FROM (SELECT day, rating, max(time || (100 + rating)) FROM during('pendo_ratings') GROUP BY visitor_id, poll_id, guide_id, day) GROUP BY day
-- rows: SELECT rating, time, visitor_id, account_id FROM (SELECT *, max(time || (100 + rating)) FROM during('pendo_ratings')
-- rows: WHERE guide_id = CAST(:guide_id AS TEXT) AND poll_id = CAST(:poll_id AS TEXT) GROUP BY visitor_id) ORDER BY time DESC
SELECT coalesce(question, guide_name, poll_id) AS question, score, responses, promoters, passives, detractors,
  coalesce(guide_name, guide_id) AS guide, poll_id, guide_id
FROM during('pendo_nps') ORDER BY responses DESC, poll_id, guide_id

-- pages: Top pages
-- Visitors are the distinct identified ones who viewed a tagged page, and adoption is their share of all active visitors.
-- Views, accounts and minutes take in anonymous traffic too.
-- keys: page_id
-- chart: views
-- totals: SELECT coalesce(sum(views), 0) AS page_views FROM during('pendo_page_visits') WHERE page_id IS NOT NULL
-- trend: SELECT day, sum(views) AS page_views FROM during('pendo_page_visits') WHERE page_id IS NOT NULL GROUP BY day
-- rows: SELECT visitor_id, sum(views) AS views, sum(minutes) AS minutes, max(day) AS last_visit, account_id
-- rows: FROM during('pendo_page_visits') WHERE page_id = CAST(:page_id AS TEXT) GROUP BY visitor_id, account_id ORDER BY 2 DESC, 1
SELECT coalesce(name, page_id) AS page, visitors, views, adoption, accounts, minutes, page_id
FROM during('pendo_page_adoption') ORDER BY views DESC, 1

-- features: Top features
-- Visitors are the distinct identified ones who clicked a tagged feature, and adoption is their share of all active visitors.
-- Clicks, accounts and minutes take in anonymous traffic too.
-- keys: feature_id
-- chart: clicks
-- totals: SELECT coalesce(sum(clicks), 0) AS feature_clicks FROM during('pendo_feature_visits') WHERE feature_id IS NOT NULL
-- trend: SELECT day, sum(clicks) AS feature_clicks FROM during('pendo_feature_visits') WHERE feature_id IS NOT NULL GROUP BY day
-- rows: SELECT visitor_id, sum(clicks) AS clicks, sum(minutes) AS minutes, max(day) AS last_visit, account_id
-- rows: FROM during('pendo_feature_visits') WHERE feature_id = CAST(:feature_id AS TEXT) GROUP BY visitor_id, account_id ORDER BY 2 DESC, 1
SELECT coalesce(name, feature_id) AS feature, visitors, clicks, adoption, accounts, minutes, feature_id
FROM during('pendo_feature_adoption') ORDER BY clicks DESC, 1

-- guides: Guide completion
-- The distinct identified visitors who saw each guide's first step (started), its last (reached end) and any step (visitors).
-- The completion rate is the share of those who started that reached the end, both in the period. Adoption is the visitors' share of all active visitors.
-- keys: guide_id
-- chart: started
-- totals: SELECT count(DISTINCT visitor_id) AS guide_visitors FROM during('pendo_guide_actions') WHERE type = 'guideSeen'
-- trend: SELECT day, count(DISTINCT visitor_id) AS guide_visitors FROM during('pendo_guide_actions') WHERE type = 'guideSeen' GROUP BY day
-- rows: SELECT step, visitors, reach_rate, drop_off, advanced, dismissed, views, step_name, step_id
-- rows: FROM during('pendo_guide_funnel') WHERE guide_id = CAST(:guide_id AS TEXT) ORDER BY step NULLS LAST
SELECT coalesce(name, guide_id) AS guide, started, reached_end, completion_rate, visitors, views, adoption, accounts, guide_id
FROM during('pendo_guide_adoption') ORDER BY started DESC, 1

-- accounts: Accounts
-- Each account's distinct identified visitors, their trend against the period before, its last visit by the period's end, and
-- the NPS of its visitors' latest answers in the period. An account that was active only in the period before has 0 visitors.
-- keys: account_id
-- chart: visitors
-- totals: SELECT count(DISTINCT account_id) AS active_accounts FROM during('pendo_visits')
-- trend: SELECT day, count(DISTINCT account_id) AS active_accounts FROM during('pendo_visits') GROUP BY day
-- rows: SELECT visitor_id, count(DISTINCT day) AS days, sum(minutes) AS minutes, max(day) AS last_visit FROM during('pendo_visits')
-- rows: WHERE account_id = CAST(:account_id AS TEXT) AND visitor_id IS NOT NULL GROUP BY visitor_id ORDER BY 2 DESC, 3 DESC, 1
SELECT coalesce(name, account_id) AS account, visitors, trend, last_visit, nps, responses, account_id
FROM during('pendo_account_health') ORDER BY visitors DESC, previous_visitors DESC, 1
