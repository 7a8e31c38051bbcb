-- The name of each tagged page, deleted ones too, since their events remain.
SELECT t.id, {{field "t" "pages" "name"}} AS name FROM {{withDeleted "pages" "name"}} t
