-- AlterTable
ALTER TABLE "users" ADD COLUMN     "token_makers" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "vouched_until" TIMESTAMPTZ(3);
