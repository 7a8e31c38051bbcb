-- Each hourly total of feature_events with its local day. visitor_id is NULL for an anonymous visitor.
{{- template "tag_visits" "feature"}}
