-- The use of each tagged page, over all days together. views, minutes and accounts take in all traffic;
-- visitors are the distinct identified ones. adoption is the share of the active visitors, in all apps,
-- who viewed the page; it needs the stream events, and name needs pages.
{{- template "tag_adoption" "page"}}
