-- One row per send, with a 1 or 0 for each thing that came of it, or null if that type of activity was not fetched.
-- A send is a lead, an email and a campaign, however often it ran; nulls match, and merged leads count as their survivor.
-- A click or unsubscribe is an open. An open is a delivery, and cancels bounces; otherwise a hard bounce outranks a soft one, and either a delivery.
-- Skipped and failed sends, and bots' opens and clicks, are left out. Where sent is not 1, the events have no send in the file.
{{template "send_outcomes" "runs"}}
