-- One row: the distinct identified visitors and the distinct accounts that used the product, with all events and minutes.
{{shared}}SELECT count(DISTINCT visitor_id) AS visitors, count(DISTINCT account_id) AS accounts,
  coalesce(sum(events), 0) AS events, coalesce(sum(minutes), 0) AS minutes
FROM {{modelDuring "visits"}}
