-- The name of each type of activity, deleted ones too, since their events remain.
SELECT t.id, {{field "t" "activity_types" "name"}} AS name FROM {{withDeleted "activity_types" "name"}} t
