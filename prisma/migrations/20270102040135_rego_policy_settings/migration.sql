-- AlterTable
ALTER TABLE "rego_policies" ADD COLUMN     "data_keys" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "forbids_self_approval" BOOLEAN NOT NULL DEFAULT false;
