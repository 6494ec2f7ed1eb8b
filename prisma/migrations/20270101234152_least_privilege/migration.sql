-- AlterEnum
ALTER TYPE "space_role" ADD VALUE 'viewer' BEFORE 'member';

-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "barred_users" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "pipeline" TEXT,
ADD COLUMN     "viewers" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- AlterTable
ALTER TABLE "policies" ADD COLUMN     "forbids_self_approval" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "tokens" ADD COLUMN     "blueprints" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "pipeline" TEXT;

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "space_id" INTEGER;

-- CreateIndex
CREATE INDEX "environments_viewers_idx" ON "environments" USING GIN ("viewers");

-- AddForeignKey
ALTER TABLE "users" ADD CONSTRAINT "users_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- A service account has no login, and no rights in the account.
ALTER TABLE "users" ADD CONSTRAINT "users_service_account_check" CHECK (space_id IS NULL OR (NOT is_admin AND password_hash IS NULL));
