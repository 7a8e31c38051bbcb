-- One row per lead and visitor who have the same email, in lower case, as people_timeline finds it. Either may have several of the other.
SELECT k.email, l.id AS lead_id, k.visitor_id
FROM {{table "leads"}} l CROSS JOIN {{visitorEmails}} k ON k.email = lower({{field "l" "leads" "email"}})
