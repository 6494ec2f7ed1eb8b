-- CreateEnum
CREATE TYPE "workflow_scope" AS ENUM ('space', 'env', 'env_resource');

-- CreateEnum
CREATE TYPE "workflow_trigger" AS ENUM ('manual', 'cron', 'event');

-- AlterEnum
-- This migration adds more than one value to an enum.
-- With PostgreSQL versions 11 and earlier, this is not possible
-- in a single migration. This can be worked around by creating
-- multiple migrations, each migration adding only one value to
-- the enum.


ALTER TYPE "environment_status" ADD VALUE 'in_progress';
ALTER TYPE "environment_status" ADD VALUE 'succeeded';
ALTER TYPE "environment_status" ADD VALUE 'failed';

-- DropIndex
DROP INDEX "environments_space_id_started_at_idx";

-- AlterTable
ALTER TABLE "blueprints" ADD COLUMN     "enabled_at" TIMESTAMPTZ(3),
ADD COLUMN     "enabled_by" TEXT,
ADD COLUMN     "workflow_scope" "workflow_scope";

-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "is_workflow" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "workflow_runs" (
    "environment_id" TEXT NOT NULL,
    "scope" "workflow_scope" NOT NULL,
    "bound_environment_id" TEXT,
    "grain_path" TEXT,
    "resource_id" TEXT,
    "resource_types" TEXT[],
    "instantiation" TEXT,
    "trigger" "workflow_trigger" NOT NULL,
    "event" TEXT,
    "depth" INTEGER NOT NULL DEFAULT 0,
    "sees_secrets" BOOLEAN NOT NULL,
    "sees_grain_outputs" BOOLEAN NOT NULL,
    "timeout_minutes" INTEGER NOT NULL,
    "begun_at" TIMESTAMPTZ(3),
    "deadline" TIMESTAMPTZ(3),
    "bound" TEXT,

    CONSTRAINT "workflow_runs_pkey" PRIMARY KEY ("environment_id")
);

-- CreateIndex
CREATE INDEX "workflow_runs_bound_environment_id_idx" ON "workflow_runs"("bound_environment_id");

-- CreateIndex
CREATE INDEX "environments_space_id_is_workflow_started_at_idx" ON "environments"("space_id", "is_workflow", "started_at" DESC);

-- AddForeignKey
ALTER TABLE "workflow_runs" ADD CONSTRAINT "workflow_runs_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "workflow_runs" ADD CONSTRAINT "workflow_runs_bound_environment_id_fkey" FOREIGN KEY ("bound_environment_id") REFERENCES "environments"("id") ON DELETE SET NULL ON UPDATE CASCADE;
