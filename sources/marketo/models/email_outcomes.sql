-- One row per send, with a 1 or 0 for each thing that came of it, or null if that type of activity was not fetched.
-- A send is a lead, an email and a campaign, however often it ran; nulls match, and merged leads count as their survivor.
-- A click or unsubscribe is an open. An open is a delivery, and cancels bounces; otherwise a hard bounce outranks a soft one, and either a delivery.
-- Skipped and failed sends, and bots' opens and clicks, are left out. Where sent is not 1, the events have no send in the file.
WITH {{template "sends" true}}
SELECT email_id, campaign_id, lead_id, run_id,
  iif(sent OR first_at >= max(sends_from, expired_to), sent, NULL) AS sent,
  iif(opened OR hard OR soft OR accepted OR first_at >= max(deliveries_from, expired_to), delivered, NULL) AS delivered,
  iif(opened OR hard OR first_at >= hard_bounces_from, hard_bounced, NULL) AS hard_bounced,
  iif(opened OR hard OR first_at >= soft_bounces_from, soft_bounced, NULL) AS soft_bounced,
  iif(opened OR first_at >= opens_from, opened, NULL) AS opened,
  iif(clicked OR first_at >= clicks_from, clicked, NULL) AS clicked,
  iif(unsubscribed OR first_at >= unsubscribes_from, unsubscribed, NULL) AS unsubscribed,
  sent_at
FROM {{model "email_coverage"}} CROSS JOIN sends
