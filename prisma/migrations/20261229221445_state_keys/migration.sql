-- AlterTable
ALTER TABLE "grains" ADD COLUMN     "state_keys" TEXT[] DEFAULT ARRAY[]::TEXT[];

-- CreateIndex
CREATE INDEX "grains_state_keys_idx" ON "grains" USING GIN ("state_keys");
