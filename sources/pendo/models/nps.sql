-- The Net Promoter Score of each rating poll (NPSRating), from each identified visitor's latest rating in it.
-- A rating is a whole number from 0 to 10, sent as a number or as text. Promoters gave 9 or 10, passives 7 or 8,
-- and detractors less. score is the promoters' percentage minus the detractors', from -100 to 100.
-- The figures are null while days of poll_events are missing.
{{shared}}WITH polls AS MATERIALIZED (
  {{template "rating_polls"}}
), latest AS (
  {{template "latest_ratings"}}
), known(one) AS MATERIALIZED (
  {{template "known" "poll_events"}}
), tallies AS MATERIALIZED (
  SELECT guide_id, poll_id, sum(one) AS responses,
    sum(one * (rating >= 9)) AS promoters, sum(one * (rating IN (7, 8))) AS passives, sum(one * (rating <= 6)) AS detractors
  FROM known CROSS JOIN latest
  GROUP BY guide_id, poll_id
)
SELECT t.guide_id, t.poll_id, responses, promoters, passives, detractors,
  100.0 * (promoters - detractors) / responses AS score, guide_name, question
FROM tallies t JOIN polls p ON p.guide_id = t.guide_id AND p.poll_id = t.poll_id
