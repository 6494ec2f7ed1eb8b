-- Whoever launched an environment was a user then. If no such user is left from that time, a later one is someone else.
UPDATE "environments" e SET "participants" = array_remove("participants", lower("initiator_email"))
WHERE NOT EXISTS (SELECT FROM "users" u WHERE u."email" = lower(e."initiator_email") AND u."created_at" <= e."started_at");
