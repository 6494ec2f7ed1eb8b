-- CreateTable
CREATE TABLE "input_sources" (
    "name" TEXT NOT NULL,
    "description" TEXT,
    "details" TEXT NOT NULL,
    "all_spaces" BOOLEAN NOT NULL,
    "allowed_space_ids" INTEGER[],

    CONSTRAINT "input_sources_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "uploads" (
    "id" TEXT NOT NULL,
    "space_id" INTEGER NOT NULL,
    "uploader" TEXT NOT NULL,
    "files" TEXT NOT NULL,
    "archive" TEXT NOT NULL,
    "bytes" INTEGER NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "uploads_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "upload_uses" (
    "environment_id" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "upload_id" TEXT NOT NULL,

    CONSTRAINT "upload_uses_pkey" PRIMARY KEY ("environment_id","revision","upload_id")
);

-- CreateIndex
CREATE INDEX "uploads_uploader_idx" ON "uploads"("uploader");

-- CreateIndex
CREATE INDEX "upload_uses_upload_id_idx" ON "upload_uses"("upload_id");

-- AddForeignKey
ALTER TABLE "uploads" ADD CONSTRAINT "uploads_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "upload_uses" ADD CONSTRAINT "upload_uses_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "upload_uses" ADD CONSTRAINT "upload_uses_upload_id_fkey" FOREIGN KEY ("upload_id") REFERENCES "uploads"("id") ON DELETE CASCADE ON UPDATE CASCADE;
