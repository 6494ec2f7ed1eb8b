-- AlterTable
ALTER TABLE "agents" ADD COLUMN     "token_hash" TEXT;

-- AlterTable
ALTER TABLE "host_keys" DROP CONSTRAINT "host_keys_pkey",
ADD COLUMN     "agent" TEXT NOT NULL DEFAULT '',
ADD COLUMN     "is_remote" BOOLEAN NOT NULL DEFAULT false,
ADD CONSTRAINT "host_keys_pkey" PRIMARY KEY ("environment_id", "host", "type", "agent");

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "is_confirmed" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "lease_seconds" DOUBLE PRECISION NOT NULL DEFAULT 0,
ADD COLUMN     "offline_seconds" INTEGER,
ADD COLUMN     "record_sequence" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "states" ADD COLUMN     "sequence" INTEGER NOT NULL DEFAULT 0;

-- CreateIndex
CREATE UNIQUE INDEX "agents_token_hash_key" ON "agents"("token_hash");

-- AlterTable
ALTER TABLE "log_chunks" ADD COLUMN     "unfinished" INTEGER NOT NULL DEFAULT 0;
