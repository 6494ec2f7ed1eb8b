-- AlterTable
ALTER TABLE "operations" ADD COLUMN     "chain_depth" INTEGER;

-- AlterTable
ALTER TABLE "repositories" ADD COLUMN     "scanned_by" TEXT;
