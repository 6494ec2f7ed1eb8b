-- AlterTable
ALTER TABLE "grains" ADD COLUMN     "deployment" TEXT;
