-- One row per program: its members, those who reached success, and the outcomes of the emails that its campaigns sent.
-- Removed members do not count. Emails are counted as in email_performance, and are null without activities and campaigns.
{{- $emails := and (has "activities") (has "campaigns")}}
{{- $none := "NULL"}}{{if $emails}}{{$none = "0"}}{{end}}
WITH parts(program_id, members, successes,
    sent, delivered, bounced, hard_bounced, soft_bounced,
    opened, clicked, unsubscribed, opens_without_send, clicks_without_send) AS (
  SELECT program_id, count(*), count(CASE WHEN {{field "m" "program_members" "reachedSuccess"}} = 1 THEN 1 END){{range 10}}, {{$none}}{{end}}
  FROM {{table "program_members"}} m WHERE _deleted_at IS NULL GROUP BY program_id
  {{- if has "programs"}}
  UNION ALL
  SELECT id, 0, 0{{range 10}}, {{$none}}{{end}} FROM {{table "programs"}} WHERE _deleted_at IS NULL
  {{- end}}
  {{- if $emails}}
  UNION ALL
  SELECT c.program_id, 0, 0,
    e.sent, e.delivered, e.bounced, e.hard_bounced, e.soft_bounced,
    e.opened, e.clicked, e.unsubscribed, e.opens_without_send, e.clicks_without_send
  FROM {{model "email_totals"}} e CROSS JOIN {{table "campaigns"}} c ON c.id = e.campaign_id
  WHERE c.program_id IS NOT NULL
  {{- end}}
), totals AS (
  SELECT program_id, sum(members) AS members,
    {{if has "program_members" "reachedSuccess"}}sum(successes){{else}}NULL{{end}} AS successes,
    {{template "summed_outcomes"}}
  FROM parts GROUP BY program_id
)
SELECT t.program_id, {{field "p" "programs" "name"}} AS name, {{field "p" "programs" "channel"}} AS channel,
  t.members, t.successes, 1.0 * t.successes / t.members AS success_rate,
  {{template "outcomes_and_rates"}}
FROM totals t
{{if has "programs"}}LEFT JOIN {{table "programs"}} p ON p.id = t.program_id{{end}}
