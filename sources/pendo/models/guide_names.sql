-- The name of each guide, deleted ones too, since their events remain.
SELECT t.id, {{field "t" "guides" "name"}} AS name FROM {{withDeleted "guides" "name"}} t
