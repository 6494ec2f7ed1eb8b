-- CreateEnum
CREATE TYPE "firing_status" AS ENUM ('pending', 'started', 'skipped', 'failed');

-- AlterTable
ALTER TABLE "blueprints" ADD COLUMN     "enabled_as_admin" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "attachments" (
    "environment_id" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "settings" TEXT NOT NULL,

    CONSTRAINT "attachments_pkey" PRIMARY KEY ("environment_id","workflow")
);

-- CreateTable
CREATE TABLE "watches" (
    "environment_id" TEXT NOT NULL,
    "stamp" TEXT NOT NULL,
    "labels" JSONB NOT NULL,
    "version" INTEGER NOT NULL,
    "noticed" TEXT,

    CONSTRAINT "watches_pkey" PRIMARY KEY ("environment_id")
);

-- CreateTable
CREATE TABLE "firings" (
    "id" TEXT NOT NULL,
    "serial" BIGSERIAL NOT NULL,
    "environment_id" TEXT NOT NULL,
    "workflow" TEXT NOT NULL,
    "cause" TEXT NOT NULL,
    "depth" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "grain_path" TEXT,
    "resource_id" TEXT,
    "status" "firing_status" NOT NULL DEFAULT 'pending',
    "due_at" TIMESTAMPTZ(3),
    "run_id" TEXT,
    "problem" TEXT,

    CONSTRAINT "firings_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "firings_environment_id_workflow_serial_idx" ON "firings"("environment_id", "workflow", "serial");

-- CreateIndex
CREATE INDEX "firings_due_at_idx" ON "firings"("due_at");

-- CreateIndex
CREATE INDEX "firings_at_idx" ON "firings"("at");

-- CreateIndex
CREATE INDEX "blueprints_enabled_by_idx" ON "blueprints"("enabled_by");

-- AddForeignKey
ALTER TABLE "attachments" ADD CONSTRAINT "attachments_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "watches" ADD CONSTRAINT "watches_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "firings" ADD CONSTRAINT "firings_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
