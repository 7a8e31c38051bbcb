-- The same as email_outcomes without run_id, which is slow to find.
{{template "send_outcomes" "times"}}
