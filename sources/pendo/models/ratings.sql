-- Each rating that an identified visitor gave in a rating poll (NPSRating): a whole number from 0 to 10, sent as a number or as text.
{{- $answer := field "e" "poll_events" "pollResponse"}}
WITH polls AS MATERIALIZED (
  {{template "rating_polls"}}
), answers AS (
  SELECT e.guide_timestamp AS time, trim({{$answer}}) AS answer, CAST({{$answer}} AS INTEGER) AS rating, {{template "who" "poll_events"}},
    +{{field "e" "poll_events" "guideId"}} AS guide_id, +{{field "e" "poll_events" "pollId"}} AS poll_id
  FROM {{table "poll_events"}} e
  WHERE {{during "e.guide_timestamp"}}
)
SELECT {{day "a.time"}} AS day, time, rating, visitor_id, account_id, guide_id, poll_id
FROM answers a
WHERE poll_id IN (SELECT poll_id FROM polls) AND (poll_id, guide_id) IN (SELECT poll_id, guide_id FROM polls)
  AND visitor_id IS NOT NULL AND rating BETWEEN 0 AND 10 AND answer IN (rating || '', rating || '.0')
