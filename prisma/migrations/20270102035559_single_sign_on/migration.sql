-- DropIndex
DROP INDEX "grants_user_id_space_id_key";

-- AlterTable
ALTER TABLE "grants" ADD COLUMN     "from_provider" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "groups" ADD COLUMN     "idp_identifier" TEXT;

-- AlterTable
ALTER TABLE "memberships" ADD COLUMN     "from_provider" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "known_addresses" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "recovered_until" TIMESTAMPTZ(3);

-- CreateTable
CREATE TABLE "sso_settings" (
    "id" INTEGER NOT NULL DEFAULT 1,
    "issuer" TEXT NOT NULL,
    "client_id" TEXT NOT NULL,
    "client_secret" TEXT NOT NULL,
    "scopes" TEXT[],
    "groups_claim" TEXT NOT NULL,
    "allow_passwords" BOOLEAN NOT NULL,
    "is_proven" BOOLEAN NOT NULL,

    CONSTRAINT "sso_settings_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "identities" (
    "issuer" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "user_id" INTEGER NOT NULL,

    CONSTRAINT "identities_pkey" PRIMARY KEY ("issuer","subject")
);

-- CreateTable
CREATE TABLE "used_tickets" (
    "state" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "used_tickets_pkey" PRIMARY KEY ("state")
);

-- CreateTable
CREATE TABLE "terminal_logins" (
    "code" TEXT NOT NULL,
    "user_id" INTEGER NOT NULL,
    "token_id" TEXT,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "terminal_logins_pkey" PRIMARY KEY ("code")
);

-- CreateTable
CREATE TABLE "login_failures" (
    "kind" TEXT NOT NULL,
    "slot" INTEGER NOT NULL,
    "count" INTEGER NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "login_failures_pkey" PRIMARY KEY ("kind","slot")
);

-- CreateIndex
CREATE UNIQUE INDEX "identities_user_id_issuer_key" ON "identities"("user_id", "issuer");

-- CreateIndex
CREATE UNIQUE INDEX "grants_user_id_space_id_from_provider_key" ON "grants"("user_id", "space_id", "from_provider");

-- AddForeignKey
ALTER TABLE "identities" ADD CONSTRAINT "identities_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "terminal_logins" ADD CONSTRAINT "terminal_logins_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "terminal_logins" ADD CONSTRAINT "terminal_logins_token_id_fkey" FOREIGN KEY ("token_id") REFERENCES "tokens"("id") ON DELETE CASCADE ON UPDATE CASCADE;
