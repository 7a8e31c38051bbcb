-- The use of each tagged page on each local day. views, minutes and accounts take in all traffic;
-- visitors are the distinct identified ones. adoption is the share of that day's active visitors, in all apps,
-- who viewed the page; it needs the stream events, and name needs pages.
-- The figures are null for a day that was not fetched whole, such as today.
{{- template "usage" "page"}}
