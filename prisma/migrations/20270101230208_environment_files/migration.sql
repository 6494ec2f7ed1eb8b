-- AlterEnum
ALTER TYPE "operation_trigger" ADD VALUE 'file';

-- AlterTable
ALTER TABLE "repositories" ADD COLUMN     "registers_files" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "environment_files" (
    "id" SERIAL NOT NULL,
    "space_id" INTEGER NOT NULL,
    "repository_id" INTEGER,
    "repository_name" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "content" BYTEA,
    "blob_id" TEXT NOT NULL,
    "unread" TEXT,
    "is_registered" BOOLEAN NOT NULL DEFAULT false,
    "is_enabled" BOOLEAN NOT NULL DEFAULT false,
    "registrar_id" INTEGER,
    "is_held" BOOLEAN NOT NULL DEFAULT false,
    "requests" INTEGER NOT NULL DEFAULT 0,
    "answered" INTEGER NOT NULL DEFAULT 0,
    "version" INTEGER NOT NULL DEFAULT 0,
    "environment_id" TEXT,
    "has_launched" BOOLEAN NOT NULL DEFAULT false,
    "applied_blob_id" TEXT,
    "applied_settings" TEXT,
    "fingerprint" TEXT,
    "seen_commits" TEXT,
    "errors" TEXT NOT NULL DEFAULT '[]',

    CONSTRAINT "environment_files_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "environment_files_environment_id_key" ON "environment_files"("environment_id");

-- CreateIndex
CREATE UNIQUE INDEX "environment_files_space_id_repository_name_path_key" ON "environment_files"("space_id", "repository_name", "path");

-- AddForeignKey
ALTER TABLE "environment_files" ADD CONSTRAINT "environment_files_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "environment_files" ADD CONSTRAINT "environment_files_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "environment_files" ADD CONSTRAINT "environment_files_registrar_id_fkey" FOREIGN KEY ("registrar_id") REFERENCES "users"("id") ON DELETE SET NULL ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "environment_files" ADD CONSTRAINT "environment_files_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE SET NULL ON UPDATE CASCADE;
