-- One row per program: its members, those who reached success, and the outcomes of the emails that its campaigns sent.
-- Removed members do not count, and members is null for a program whose members were not fetched.
-- A period has those who joined in it and the successes reached in it, who are not the same people, and so no success_rate.
-- Emails are counted as in email_performance, and are null without activities and campaigns.
{{- $emails := and (has "activities") (has "campaigns")}}
WITH {{if $emails}}{{template "counts"}}, {{end}}parts(program_id, members, successes,
    {{template "count_columns"}}) AS (
  {{- if bounded}}
  SELECT program_id, new_members, successes, {{template "no_counts"}} FROM {{modelDuring "program_results"}}
  {{- else}}
  SELECT program_id, count(*), count(CASE WHEN {{field "m" "program_members" "reachedSuccess"}} = 1 THEN 1 END), {{template "no_counts"}}
  FROM {{table "program_members"}} m GROUP BY program_id
  {{- end}}
  {{- if has "programs"}}
  UNION ALL
  SELECT id, NULL, NULL, {{template "no_counts"}} FROM {{table "programs"}}
  {{- end}}
  {{- if $emails}}
  UNION ALL
  SELECT c.program_id, NULL, NULL, {{template "count_columns"}}
  FROM counts CROSS JOIN {{withDeleted "campaigns" "programId"}} c ON c.id = campaign_id
  WHERE c.program_id IS NOT NULL
  {{- end}}
), fetched(no_members, one) AS MATERIALIZED (
  SELECT iif({{finished "program_members"}} AND NOT {{narrowed "program_members"}}, 0, NULL),
    iif({{finished "campaigns"}}, 1, NULL)
), totals AS (
  SELECT program_id, coalesce(sum(members), max(no_members)) AS members,
    {{if has "program_members" "reachedSuccess"}}coalesce(sum(successes), max(no_members)){{else}}NULL{{end}} AS successes,
    {{template "summed_counts" "one * "}}
  FROM fetched CROSS JOIN parts GROUP BY program_id
), {{if $emails}}{{template "known" "program_id, members, successes"}}{{else}}known AS (
  SELECT program_id, members, successes, NULL AS sent, NULL AS delivered, NULL AS bounced, NULL AS hard_bounced, NULL AS soft_bounced,
    NULL AS opened, NULL AS clicked, NULL AS unsubscribed, NULL AS opens_without_send, NULL AS clicks_without_send
  FROM totals
){{end}}
SELECT t.program_id, {{field "p" "programs" "name"}} AS name, {{field "p" "programs" "channel"}} AS channel,
  t.members, t.successes, {{if bounded}}NULL{{else}}1.0 * t.successes / t.members{{end}} AS success_rate,
  {{template "outcomes_and_rates"}}
FROM known t
{{if has "programs"}}LEFT JOIN {{withDeleted "programs" "name" "channel"}} p ON p.id = t.program_id{{end}}
