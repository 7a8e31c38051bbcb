-- The use of each tagged feature on each local day. clicks, minutes and accounts take in all traffic;
-- visitors are the distinct identified ones. adoption is the share of that day's active visitors, in all apps,
-- who clicked the feature; it needs the stream events, and name needs features.
-- The figures are null for a day that was not fetched whole, such as today.
{{- template "usage" "feature"}}
