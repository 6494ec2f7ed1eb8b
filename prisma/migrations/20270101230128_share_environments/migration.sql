-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "is_published" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "published_to" INTEGER[] DEFAULT ARRAY[]::INTEGER[],
ADD COLUMN     "published_to_all" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "sets_labels" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "revisions" ADD COLUMN     "env_references" TEXT;

-- CreateTable
CREATE TABLE "connections" (
    "environment_id" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "provider_id" TEXT NOT NULL,
    "is_in_use" BOOLEAN NOT NULL DEFAULT true,

    CONSTRAINT "connections_pkey" PRIMARY KEY ("environment_id","revision","provider_id")
);

-- CreateIndex
CREATE INDEX "connections_provider_id_is_in_use_idx" ON "connections"("provider_id", "is_in_use");

-- CreateIndex
CREATE INDEX "environments_is_published_idx" ON "environments"("is_published");

-- AddForeignKey
ALTER TABLE "connections" ADD CONSTRAINT "connections_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "connections" ADD CONSTRAINT "connections_provider_id_fkey" FOREIGN KEY ("provider_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
