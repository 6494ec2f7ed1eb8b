-- AlterTable
ALTER TABLE "agents" ADD COLUMN     "gone_since" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "deliveries" ADD COLUMN     "recipient" TEXT;

-- AlterTable
ALTER TABLE "webhooks" ADD COLUMN     "addresses" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "end_threshold" INTEGER NOT NULL DEFAULT 30,
ADD COLUMN     "notifies_involved" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "type" TEXT NOT NULL DEFAULT 'GenericWebhook',
ADD COLUMN     "user_ids" INTEGER[] DEFAULT ARRAY[]::INTEGER[];

-- CreateTable
CREATE TABLE "end_reminders" (
    "webhook_id" TEXT NOT NULL,
    "environment_id" TEXT NOT NULL,
    "end_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "end_reminders_pkey" PRIMARY KEY ("webhook_id","environment_id")
);

-- CreateIndex
CREATE INDEX "end_reminders_environment_id_idx" ON "end_reminders"("environment_id");

-- CreateIndex
CREATE INDEX "audit_entries_at_idx" ON "audit_entries"("at");

-- AddForeignKey
ALTER TABLE "end_reminders" ADD CONSTRAINT "end_reminders_webhook_id_fkey" FOREIGN KEY ("webhook_id") REFERENCES "webhooks"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "end_reminders" ADD CONSTRAINT "end_reminders_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
