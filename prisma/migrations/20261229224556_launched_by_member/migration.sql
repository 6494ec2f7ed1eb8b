-- AlterTable
ALTER TABLE "environments" ADD COLUMN     "launched_by_member" BOOLEAN NOT NULL DEFAULT false;
