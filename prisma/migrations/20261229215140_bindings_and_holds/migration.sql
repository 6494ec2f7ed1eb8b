-- CreateEnum
CREATE TYPE "binding_type" AS ENUM ('credential', 'parameter');

-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "end_held" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "runs_held" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "installation" ADD COLUMN     "checks" BIGINT NOT NULL DEFAULT 0,
ADD COLUMN     "files_id" TEXT,
ADD COLUMN     "identity" TEXT;

-- AlterTable
ALTER TABLE "parameters" ADD COLUMN     "exposed_until" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "bindings" (
    "environment_id" TEXT NOT NULL,
    "type" "binding_type" NOT NULL,
    "name" TEXT NOT NULL,
    "level" INTEGER NOT NULL,

    CONSTRAINT "bindings_pkey" PRIMARY KEY ("environment_id","type","name")
);

-- CreateIndex
CREATE INDEX "bindings_type_name_level_idx" ON "bindings"("type", "name", "level");

-- AddForeignKey
ALTER TABLE "bindings" ADD CONSTRAINT "bindings_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- What a live environment uses is sealed, so each is bound to all that its space resolves to now.
-- A server drops the bindings that are not in use before it goes by them.
INSERT INTO "bindings" ("environment_id", "type", "name", "level")
SELECT e."id", 'credential', c."name", max(c."level")
FROM "environments" e JOIN "credentials" c
  ON c."level" = e."space_id" OR (c."level" = 0 AND (c."all_spaces" OR e."space_id" = ANY (c."allowed_space_ids")))
WHERE e."ended_at" IS NULL GROUP BY e."id", c."name";

INSERT INTO "bindings" ("environment_id", "type", "name", "level")
SELECT e."id", 'parameter', p."key", max(p."level")
FROM "environments" e JOIN "parameters" p ON p."level" IN (0, e."space_id")
WHERE e."ended_at" IS NULL GROUP BY e."id", p."key"
HAVING (array_agg(p."sensitive" ORDER BY p."level" DESC))[1];

-- Any of these may have been plain text when an environment read it.
UPDATE "parameters" SET "exposed_until" = now() WHERE "sensitive";
