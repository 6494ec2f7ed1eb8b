-- AlterEnum
ALTER TYPE "isolation_mode" ADD VALUE 'pod';

-- AlterTable
ALTER TABLE "runs" ADD COLUMN     "executor" TEXT;
