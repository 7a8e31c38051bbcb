-- The runs of whole local days that were fetched of {{table "events"}}.
-- Outside them, a lack of rows does not mean a lack of activity.
{{template "whole_days" "events"}}
