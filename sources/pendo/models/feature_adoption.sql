-- The use of each tagged feature, over all days together. clicks, minutes and accounts take in all traffic;
-- visitors are the distinct identified ones. adoption is the share of the active visitors, in all apps,
-- who clicked the feature; it needs the stream events, and name needs features.
{{- template "tag_adoption" "feature"}}
