-- Each hourly total of page_events with its local day. visitor_id is NULL for an anonymous visitor.
{{- template "tag_visits" "page"}}
