-- activity: Activity by type and day
SELECT local_day(a.activity_date) AS day, t.name AS type, count(*) AS activities
FROM marketo_activities a
LEFT JOIN marketo_activity_types t ON t.id = a.activity_type_id
GROUP BY 1, 2 ORDER BY 1, 2

-- emails: Email funnel
SELECT coalesce(name, email_id) AS email, sent, delivered, opened, clicked
FROM marketo_email_performance ORDER BY sent DESC, email_id
