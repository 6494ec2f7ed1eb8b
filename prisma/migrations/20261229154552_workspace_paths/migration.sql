ALTER TABLE "grains" ADD COLUMN "workspace_path" TEXT;

-- A run's directory was named by its id. Grains stay in the one whose path their state or their waiting plan holds.
UPDATE "grains" g SET "workspace_path" = (
  SELECT r."id" FROM "runs" r
  WHERE r."environment_id" = g."environment_id" AND r."grain_path" = g."path" AND r."phase" <> 'destroy'
    AND (r."status" = 'succeeded' OR EXISTS (SELECT FROM "states" s WHERE s."run_id" = r."id"))
  ORDER BY r."serial" DESC LIMIT 1)
WHERE g."environment_id" IN (SELECT "id" FROM "environments" WHERE "ended_at" IS NULL);
