CREATE TYPE "isolation_mode" AS ENUM ('namespaces', 'landlock', 'none', 'off');

ALTER TABLE "agents" ADD COLUMN "last_isolation" "isolation_mode";

ALTER TABLE "agent_processes" RENAME COLUMN "isolated" TO "isolation";
ALTER TABLE "agent_processes" ALTER COLUMN "isolation" TYPE "isolation_mode"
  USING (CASE WHEN "isolation" THEN 'namespaces' ELSE 'none' END)::"isolation_mode";

ALTER TABLE "environments" ADD COLUMN "asked_by_admin" BOOLEAN NOT NULL DEFAULT false;
UPDATE "environments" SET "asked_by_admin" = true
WHERE "ended_at" IS NULL AND lower("initiator_email") IN (
  SELECT 'admin@localhost'
  UNION SELECT u."email" FROM "users" u
  WHERE u."is_admin" OR EXISTS (
    SELECT FROM "memberships" m JOIN "groups" g ON g."id" = m."group_id" WHERE m."user_id" = u."id" AND g."is_admin"));
