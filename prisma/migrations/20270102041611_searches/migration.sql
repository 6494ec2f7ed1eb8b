CREATE INDEX "environments_labels_idx" ON "environments" USING GIN ("labels" jsonb_path_ops);

-- A search by name is right without this index, so a Postgres that lacks or forbids the extension still upgrades.
DO $$ BEGIN
  CREATE EXTENSION IF NOT EXISTS pg_trgm;
  CREATE INDEX "environments_name_idx" ON "environments" USING GIN ("name" gin_trgm_ops);
EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_file OR undefined_object THEN
  NULL;
END $$;
