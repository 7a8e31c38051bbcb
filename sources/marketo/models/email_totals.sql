-- One row per email and campaign that sent it: how many sends had each outcome, counted as in email_performance.
WITH {{template "counts"}}, totals AS (
  SELECT * FROM counts
), {{template "known" "email_id, campaign_id"}}
SELECT t.email_id, t.campaign_id, {{template "outcomes"}}
FROM known t
