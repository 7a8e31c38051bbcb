-- The Net Promoter Score of each rating poll (NPSRating), from each identified visitor's latest rating in it.
-- A rating is a whole number from 0 to 10, sent as a number or as text. Promoters gave 9 or 10, passives 7 or 8,
-- and detractors less. score is the promoters' percentage minus the detractors', from -100 to 100.
-- The figures are null while days of poll_events are missing.
{{- $visitor := field "e" "poll_events" "visitorId"}}
{{- $polls := field "g" "guides" "polls"}}
WITH polls AS MATERIALIZED (
  SELECT g.id AS guide_id, CAST(json_extract(p.value, '$.id') AS TEXT) AS poll_id, {{field "g" "guides" "name"}} AS guide_name, json_extract(p.value, '$.question') AS question
  FROM {{withDeleted "guides" "name" "polls"}} g, json_each(iif(json_valid({{$polls}}), {{$polls}}, NULL)) p
  WHERE iif(p.type = 'object', json_extract(p.value, '$.attributes.type'), NULL) = 'NPSRating'
  GROUP BY 1, 2
), answers AS (
  SELECT +{{field "e" "poll_events" "guideId"}} AS guide_id, +{{field "e" "poll_events" "pollId"}} AS poll_id, +{{$visitor}} AS visitor_id,
    e.guide_timestamp AS time, trim({{field "e" "poll_events" "pollResponse"}}) AS answer,
    CAST({{field "e" "poll_events" "pollResponse"}} AS INTEGER) AS rating
  FROM {{table "poll_events"}} e
), latest AS (
  -- Of two ratings at one instant, the higher counts.
  SELECT guide_id, poll_id, CAST(substr(max(time || (100 + rating)), -2) AS INTEGER) AS rating
  FROM answers
  WHERE poll_id IN (SELECT poll_id FROM polls) AND visitor_id <> '' AND visitor_id NOT GLOB '_PENDO_T_*'
    AND rating BETWEEN 0 AND 10 AND answer IN (rating || '', rating || '.0')
  GROUP BY visitor_id, poll_id, guide_id
), known(one) AS MATERIALIZED (
  SELECT iif({{gapless "poll_events"}}, 1, NULL)
), tallies AS MATERIALIZED (
  SELECT guide_id, poll_id, sum(one) AS responses,
    sum(one * (rating >= 9)) AS promoters, sum(one * (rating IN (7, 8))) AS passives, sum(one * (rating <= 6)) AS detractors
  FROM known CROSS JOIN latest
  GROUP BY guide_id, poll_id
)
SELECT t.guide_id, t.poll_id, responses, promoters, passives, detractors,
  100.0 * (promoters - detractors) / responses AS score, guide_name, question
FROM tallies t JOIN polls p ON p.guide_id = t.guide_id AND p.poll_id = t.poll_id
