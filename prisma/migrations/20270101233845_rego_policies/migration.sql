-- AlterTable
ALTER TABLE "approvals" ADD COLUMN     "asked_by" TEXT,
ADD COLUMN     "extension" TEXT,
ALTER COLUMN "operation_id" DROP NOT NULL;

-- CreateTable
CREATE TABLE "rego_policies" (
    "name" TEXT NOT NULL,
    "repository_id" INTEGER,
    "repository_name" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "package_name" TEXT NOT NULL,
    "is_v0" BOOLEAN NOT NULL,
    "data" TEXT NOT NULL,
    "all_spaces" BOOLEAN NOT NULL,
    "space_ids" INTEGER[],
    "is_enabled" BOOLEAN NOT NULL DEFAULT true,
    "approver_users" TEXT[],
    "approver_groups" TEXT[],
    "pinned_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "rego_policies_pkey" PRIMARY KEY ("name")
);

-- CreateIndex
CREATE INDEX "approvals_status_requested_at_idx" ON "approvals"("status", "requested_at");

-- AddForeignKey
ALTER TABLE "rego_policies" ADD CONSTRAINT "rego_policies_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE SET NULL ON UPDATE CASCADE;
