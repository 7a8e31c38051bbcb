-- One row per program with members or a cost: how many joined, how many reached success, and what it cost.
-- A period has those who joined in it, the successes reached in it, and the costs that start in it.
SELECT {{lastKnown "programs" "name" "t.program_id"}} AS name, {{lastKnown "programs" "channel" "t.program_id"}} AS channel,
  t.new_members, t.successes, t.cost, 1.0 * nullif(t.cost, 0) / t.successes AS cost_per_success, t.program_id
FROM (
  SELECT program_id, sum(new_members) AS new_members, sum(successes) AS successes, sum(cost) AS cost
  FROM {{modelDuring "program_events"}} GROUP BY program_id
) t
