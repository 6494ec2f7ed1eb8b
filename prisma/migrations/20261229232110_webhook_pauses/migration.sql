-- AlterTable
ALTER TABLE "webhooks" ADD COLUMN     "enabled" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "paused_until" TIMESTAMPTZ(3);
