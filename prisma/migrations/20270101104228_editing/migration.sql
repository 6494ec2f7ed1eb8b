-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "launch_name" TEXT;

-- CreateTable
CREATE TABLE "remembered_results" (
    "id" TEXT NOT NULL,
    "data" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "remembered_results_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "remembered_results_created_at_idx" ON "remembered_results"("created_at");
