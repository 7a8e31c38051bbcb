-- One row per email and campaign that sent it: how many sends had each outcome.
-- Opens and clicks whose send is not in the file are counted apart, once for each missing send.
SELECT email_id, campaign_id,
  sum(sent) AS sent,
  sum(sent AND delivered) AS delivered,
  sum(sent AND (hard_bounced OR soft_bounced)) AS bounced,
  sum(sent AND hard_bounced) AS hard_bounced,
  sum(sent AND soft_bounced) AS soft_bounced,
  sum(sent AND opened) AS opened,
  sum(sent AND clicked) AS clicked,
  sum(sent AND unsubscribed) AS unsubscribed,
  sum(opened AND NOT sent) AS opens_without_send,
  sum(clicked AND NOT sent) AS clicks_without_send,
  max(_activity) AS _activity -- The rowid of an activity that names the email.
FROM {{model "email_outcomes"}}
GROUP BY email_id, campaign_id
