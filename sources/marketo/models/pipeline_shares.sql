-- One row per opportunity and program that earned a share of it, as pipeline_by_program adds them up. A null program_id has what none earned.
{{- $successes := has "program_members" "reachedSuccess"}}{{$amounts := has "opportunities" "amount"}}{{$outcomes := has "opportunities" "isWon"}}
{{shared}}WITH {{template "shares"}}, earned AS (
  SELECT *, of_pipeline * amount AS pipeline, of_revenue * amount AS won_amount FROM shares WHERE of_pipeline + of_revenue > 0
)
SELECT {{lastKnown "opportunities" "name" "t.deal"}} AS opportunity,
  {{template "if_whole" and $successes $amounts "pipeline"}} AS pipeline,
  {{template "if_whole" and $successes $amounts $outcomes "won_amount"}} AS won_amount,
  {{template "if_whole" and $successes "of_pipeline"}} AS opportunities,
  {{template "if_whole" and $successes $outcomes "of_revenue"}} AS won_opportunities,
  t.created_at, t.closed_at, t.program_id, t.deal AS marketo_guid
FROM fetched CROSS JOIN earned t
