-- CreateEnum
CREATE TYPE "space_role" AS ENUM ('member', 'developer', 'space_admin');

-- CreateEnum
CREATE TYPE "repository_status" AS ENUM ('syncing', 'connected', 'error');

-- CreateEnum
CREATE TYPE "environment_status" AS ENUM ('launching', 'active', 'active_with_error', 'updating', 'cancelling', 'terminating', 'terminating_failed', 'ended', 'force_ended');

-- CreateEnum
CREATE TYPE "grain_status" AS ENUM ('pending', 'deploying', 'deployed', 'failed', 'cancelled', 'destroying', 'destroyed', 'destroy_failed', 'dropped');

-- CreateEnum
CREATE TYPE "run_phase" AS ENUM ('plan', 'deploy', 'destroy');

-- CreateEnum
CREATE TYPE "run_status" AS ENUM ('queued', 'running', 'succeeded', 'failed', 'cancelled', 'timed_out', 'interrupted');

-- CreateEnum
CREATE TYPE "approval_status" AS ENUM ('pending', 'approved', 'denied', 'cancelled');

-- CreateTable
CREATE TABLE "installation" (
    "id" INTEGER NOT NULL DEFAULT 1,
    "key_ids" TEXT[],
    "seeded" BOOLEAN NOT NULL DEFAULT false,
    "webhook_targets" TEXT[] DEFAULT ARRAY[]::TEXT[],

    CONSTRAINT "installation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "spaces" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "color" TEXT,
    "icon" TEXT,
    "fallback_agent" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "spaces_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "users" (
    "id" SERIAL NOT NULL,
    "email" TEXT NOT NULL,
    "first_name" TEXT,
    "last_name" TEXT,
    "password_hash" TEXT,
    "is_admin" BOOLEAN NOT NULL DEFAULT false,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "groups" (
    "id" SERIAL NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT,
    "is_admin" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "groups_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "memberships" (
    "user_id" INTEGER NOT NULL,
    "group_id" INTEGER NOT NULL,

    CONSTRAINT "memberships_pkey" PRIMARY KEY ("user_id","group_id")
);

-- CreateTable
CREATE TABLE "grants" (
    "id" SERIAL NOT NULL,
    "space_id" INTEGER NOT NULL,
    "user_id" INTEGER,
    "group_id" INTEGER,
    "role" "space_role" NOT NULL,

    CONSTRAINT "grants_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "tokens" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "user_id" INTEGER NOT NULL,
    "space_id" INTEGER,
    "title" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "tokens_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "audit_entries" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "actor" TEXT NOT NULL,
    "token_id" TEXT,
    "address" TEXT,
    "action" TEXT NOT NULL,
    "space_id" INTEGER,
    "space_name" TEXT,
    "environment_id" TEXT,
    "target" TEXT NOT NULL,
    "status" INTEGER,

    CONSTRAINT "audit_entries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "parameters" (
    "level" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "space_id" INTEGER,
    "name" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "sensitive" BOOLEAN NOT NULL,
    "description" TEXT,

    CONSTRAINT "parameters_pkey" PRIMARY KEY ("level","key")
);

-- CreateTable
CREATE TABLE "credentials" (
    "level" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "space_id" INTEGER,
    "description" TEXT,
    "type" TEXT NOT NULL,
    "cloud_identifier" TEXT,
    "secret" TEXT NOT NULL,
    "all_spaces" BOOLEAN NOT NULL,
    "allowed_space_ids" INTEGER[],

    CONSTRAINT "credentials_pkey" PRIMARY KEY ("level","name")
);

-- CreateTable
CREATE TABLE "agents" (
    "name" TEXT NOT NULL,
    "last_seen_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "all_spaces" BOOLEAN NOT NULL DEFAULT true,
    "allowed_space_ids" INTEGER[],

    CONSTRAINT "agents_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "agent_processes" (
    "id" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "pid" INTEGER NOT NULL,
    "version" TEXT NOT NULL,
    "slots" INTEGER NOT NULL,
    "busy" INTEGER NOT NULL,
    "isolated" BOOLEAN NOT NULL,
    "draining" BOOLEAN NOT NULL,
    "tools" TEXT NOT NULL,
    "lacking" TEXT[],
    "queue_ids" TEXT[],
    "started_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "seen_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "agent_processes_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "repositories" (
    "id" SERIAL NOT NULL,
    "space_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "access_token" TEXT,
    "credential_name" TEXT,
    "branch" TEXT,
    "status" "repository_status" NOT NULL DEFAULT 'syncing',
    "error" TEXT,
    "sync_request" INTEGER NOT NULL DEFAULT 1,
    "synced_branch" TEXT,
    "synced_commit" TEXT,
    "synced_at" TIMESTAMPTZ(3),
    "polled_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "repositories_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "heads" (
    "repository_id" INTEGER NOT NULL,
    "branch" TEXT NOT NULL,
    "commit" TEXT NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "heads_pkey" PRIMARY KEY ("repository_id","branch")
);

-- CreateTable
CREATE TABLE "policies" (
    "repository_id" INTEGER NOT NULL,
    "blueprint_name" TEXT NOT NULL,
    "max_duration" TEXT,
    "default_duration" TEXT,
    "default_extend" TEXT,
    "max_active" INTEGER,
    "always_on" BOOLEAN NOT NULL,

    CONSTRAINT "policies_pkey" PRIMARY KEY ("repository_id","blueprint_name")
);

-- CreateTable
CREATE TABLE "blueprints" (
    "id" SERIAL NOT NULL,
    "repository_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "asset_kind" TEXT,
    "content" BYTEA NOT NULL,
    "summary" TEXT NOT NULL,
    "published" BOOLEAN NOT NULL DEFAULT false,
    "modified_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "blueprints_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "trees" (
    "id" TEXT NOT NULL,
    "archive" BYTEA NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "trees_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "pins" (
    "environment_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "store" TEXT NOT NULL,
    "branch" TEXT,
    "commit" TEXT NOT NULL,
    "path" TEXT,
    "tree_id" TEXT,

    CONSTRAINT "pins_pkey" PRIMARY KEY ("environment_id","key")
);

-- CreateTable
CREATE TABLE "environments" (
    "id" TEXT NOT NULL,
    "space_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT,
    "status" "environment_status" NOT NULL DEFAULT 'launching',
    "busy" INTEGER NOT NULL DEFAULT 0,
    "awaiting" INTEGER NOT NULL DEFAULT 0,
    "failed" INTEGER NOT NULL DEFAULT 0,
    "revision" INTEGER NOT NULL DEFAULT 0,
    "owner_email" TEXT NOT NULL,
    "automation" BOOLEAN NOT NULL DEFAULT false,
    "initiator_email" TEXT NOT NULL,
    "collaborators" TEXT[],
    "participants" TEXT[],
    "approver_users" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "approver_groups" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "all_space_members" BOOLEAN NOT NULL DEFAULT false,
    "labels" JSONB NOT NULL,
    "tags" JSONB NOT NULL,
    "idempotency_key" TEXT,
    "request_digest" TEXT,
    "blueprint_name" TEXT NOT NULL,
    "repository_name" TEXT,
    "blueprint_branch" TEXT,
    "blueprint_commit" TEXT,
    "blueprint_text" TEXT NOT NULL,
    "declarations" TEXT NOT NULL,
    "inputs" TEXT NOT NULL,
    "outputs" TEXT,
    "secrets" TEXT,
    "errors" TEXT NOT NULL DEFAULT '[]',
    "warnings" TEXT NOT NULL DEFAULT '[]',
    "started_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "scheduled_end_at" TIMESTAMPTZ(3),
    "ended_at" TIMESTAMPTZ(3),

    CONSTRAINT "environments_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "tallies" (
    "id" BIGSERIAL NOT NULL,
    "space_id" INTEGER NOT NULL,
    "change" INTEGER NOT NULL,

    CONSTRAINT "tallies_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "grains" (
    "environment_id" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "status" "grain_status" NOT NULL DEFAULT 'pending',
    "depends_on" TEXT[],
    "dependents" TEXT[],
    "waiting_for" INTEGER NOT NULL,
    "started" BOOLEAN NOT NULL DEFAULT false,
    "skipped" BOOLEAN NOT NULL DEFAULT false,
    "definition" TEXT NOT NULL,
    "scope" TEXT,
    "shown" TEXT,
    "pin_keys" TEXT[] DEFAULT ARRAY[]::TEXT[],
    "result" TEXT,
    "fingerprint" TEXT,
    "error" TEXT,

    CONSTRAINT "grains_pkey" PRIMARY KEY ("environment_id","path")
);

-- CreateTable
CREATE TABLE "runs" (
    "id" TEXT NOT NULL,
    "serial" BIGSERIAL NOT NULL,
    "environment_id" TEXT NOT NULL,
    "grain_path" TEXT NOT NULL,
    "phase" "run_phase" NOT NULL,
    "attempt" INTEGER NOT NULL,
    "status" "run_status" NOT NULL DEFAULT 'queued',
    "agent" TEXT NOT NULL,
    "commit" TEXT,
    "needs" TEXT,
    "spec" TEXT,
    "plan" TEXT,
    "pinned" BOOLEAN NOT NULL DEFAULT true,
    "cancel_requested" BOOLEAN NOT NULL DEFAULT false,
    "retries_left" INTEGER NOT NULL DEFAULT 0,
    "not_before" TIMESTAMPTZ(3),
    "claim" TEXT,
    "lease_expires_at" TIMESTAMPTZ(3),
    "grace_seconds" INTEGER NOT NULL DEFAULT 0,
    "quiet_at" TIMESTAMPTZ(3),
    "queued_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "started_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),
    "exit_code" INTEGER,
    "log_removed" BOOLEAN NOT NULL DEFAULT false,
    "error" TEXT,
    "warnings" TEXT NOT NULL DEFAULT '[]',

    CONSTRAINT "runs_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "log_chunks" (
    "run_id" TEXT NOT NULL,
    "offset" BIGINT NOT NULL,
    "data" BYTEA NOT NULL,

    CONSTRAINT "log_chunks_pkey" PRIMARY KEY ("run_id","offset")
);

-- CreateTable
CREATE TABLE "task_batches" (
    "run_id" TEXT NOT NULL,
    "offset" INTEGER NOT NULL,
    "tasks" TEXT NOT NULL,

    CONSTRAINT "task_batches_pkey" PRIMARY KEY ("run_id","offset")
);

-- CreateTable
CREATE TABLE "host_keys" (
    "environment_id" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "seen_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "host_keys_pkey" PRIMARY KEY ("environment_id","host","type")
);

-- CreateTable
CREATE TABLE "approvals" (
    "id" TEXT NOT NULL,
    "environment_id" TEXT NOT NULL,
    "grain_path" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "message" TEXT,
    "users" TEXT[],
    "groups" TEXT[],
    "run_id" TEXT,
    "status" "approval_status" NOT NULL DEFAULT 'pending',
    "requested_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "decided_by" TEXT,
    "decided_at" TIMESTAMPTZ(3),
    "comment" TEXT,

    CONSTRAINT "approvals_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "states" (
    "run_id" TEXT NOT NULL,
    "recovery" BOOLEAN NOT NULL,
    "data" TEXT NOT NULL,
    "saved_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "states_pkey" PRIMARY KEY ("run_id","recovery")
);

-- CreateTable
CREATE TABLE "events" (
    "id" BIGSERIAL NOT NULL,
    "environment_id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "data" TEXT NOT NULL,

    CONSTRAINT "events_pkey" PRIMARY KEY ("environment_id","id")
);

-- CreateTable
CREATE TABLE "webhooks" (
    "id" TEXT NOT NULL,
    "space_id" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT,
    "events" TEXT[],
    "target" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "webhooks_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "deliveries" (
    "id" BIGSERIAL NOT NULL,
    "webhook_id" TEXT NOT NULL,
    "event_id" TEXT NOT NULL,
    "event" TEXT NOT NULL,
    "environment_id" TEXT,
    "notice" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "due_at" TIMESTAMPTZ(3) DEFAULT CURRENT_TIMESTAMP,
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "attempted_at" TIMESTAMPTZ(3),
    "status" INTEGER,
    "error" TEXT,

    CONSTRAINT "deliveries_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "spaces_name_key" ON "spaces"("name");

-- CreateIndex
CREATE UNIQUE INDEX "users_email_key" ON "users"("email");

-- CreateIndex
CREATE UNIQUE INDEX "groups_name_key" ON "groups"("name");

-- CreateIndex
CREATE UNIQUE INDEX "grants_user_id_space_id_key" ON "grants"("user_id", "space_id");

-- CreateIndex
CREATE UNIQUE INDEX "grants_group_id_space_id_key" ON "grants"("group_id", "space_id");

-- CreateIndex
CREATE UNIQUE INDEX "tokens_hash_key" ON "tokens"("hash");

-- CreateIndex
CREATE INDEX "tokens_user_id_idx" ON "tokens"("user_id");

-- CreateIndex
CREATE INDEX "audit_entries_space_id_id_idx" ON "audit_entries"("space_id", "id");

-- CreateIndex
CREATE INDEX "audit_entries_actor_id_idx" ON "audit_entries"("actor", "id");

-- CreateIndex
CREATE INDEX "audit_entries_environment_id_idx" ON "audit_entries"("environment_id");

-- CreateIndex
CREATE UNIQUE INDEX "repositories_space_id_name_key" ON "repositories"("space_id", "name");

-- CreateIndex
CREATE INDEX "blueprints_name_idx" ON "blueprints"("name");

-- CreateIndex
CREATE UNIQUE INDEX "blueprints_repository_id_path_key" ON "blueprints"("repository_id", "path");

-- CreateIndex
CREATE INDEX "pins_tree_id_idx" ON "pins"("tree_id");

-- CreateIndex
CREATE INDEX "environments_space_id_started_at_idx" ON "environments"("space_id", "started_at" DESC);

-- CreateIndex
CREATE INDEX "environments_status_scheduled_end_at_idx" ON "environments"("status", "scheduled_end_at");

-- CreateIndex
CREATE INDEX "environments_space_id_owner_email_started_at_idx" ON "environments"("space_id", "owner_email", "started_at" DESC);

-- CreateIndex
CREATE INDEX "environments_all_space_members_idx" ON "environments"("all_space_members");

-- CreateIndex
CREATE INDEX "environments_participants_idx" ON "environments" USING GIN ("participants");

-- CreateIndex
CREATE INDEX "environments_approver_users_idx" ON "environments" USING GIN ("approver_users");

-- CreateIndex
CREATE INDEX "environments_approver_groups_idx" ON "environments" USING GIN ("approver_groups");

-- CreateIndex
CREATE UNIQUE INDEX "environments_space_id_idempotency_key_key" ON "environments"("space_id", "idempotency_key");

-- CreateIndex
CREATE INDEX "tallies_space_id_idx" ON "tallies"("space_id");

-- CreateIndex
CREATE INDEX "runs_status_idx" ON "runs"("status");

-- CreateIndex
CREATE INDEX "runs_environment_id_quiet_at_idx" ON "runs"("environment_id", "quiet_at");

-- CreateIndex
CREATE INDEX "runs_log_removed_finished_at_idx" ON "runs"("log_removed", "finished_at");

-- CreateIndex
CREATE UNIQUE INDEX "runs_environment_id_grain_path_phase_attempt_key" ON "runs"("environment_id", "grain_path", "phase", "attempt");

-- CreateIndex
CREATE INDEX "approvals_environment_id_idx" ON "approvals"("environment_id");

-- CreateIndex
CREATE INDEX "webhooks_space_id_idx" ON "webhooks"("space_id");

-- CreateIndex
CREATE INDEX "deliveries_webhook_id_id_idx" ON "deliveries"("webhook_id", "id");

-- CreateIndex
CREATE INDEX "deliveries_due_at_idx" ON "deliveries"("due_at");

-- CreateIndex
CREATE INDEX "deliveries_created_at_idx" ON "deliveries"("created_at");

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_group_id_fkey" FOREIGN KEY ("group_id") REFERENCES "groups"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grants" ADD CONSTRAINT "grants_group_id_fkey" FOREIGN KEY ("group_id") REFERENCES "groups"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "parameters" ADD CONSTRAINT "parameters_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "credentials" ADD CONSTRAINT "credentials_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "agent_processes" ADD CONSTRAINT "agent_processes_agent_fkey" FOREIGN KEY ("agent") REFERENCES "agents"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "repositories" ADD CONSTRAINT "repositories_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "heads" ADD CONSTRAINT "heads_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "policies" ADD CONSTRAINT "policies_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "blueprints" ADD CONSTRAINT "blueprints_repository_id_fkey" FOREIGN KEY ("repository_id") REFERENCES "repositories"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "pins" ADD CONSTRAINT "pins_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "pins" ADD CONSTRAINT "pins_tree_id_fkey" FOREIGN KEY ("tree_id") REFERENCES "trees"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "environments" ADD CONSTRAINT "environments_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tallies" ADD CONSTRAINT "tallies_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "grains" ADD CONSTRAINT "grains_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "runs" ADD CONSTRAINT "runs_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "runs" ADD CONSTRAINT "runs_environment_id_grain_path_fkey" FOREIGN KEY ("environment_id", "grain_path") REFERENCES "grains"("environment_id", "path") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "log_chunks" ADD CONSTRAINT "log_chunks_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "task_batches" ADD CONSTRAINT "task_batches_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "host_keys" ADD CONSTRAINT "host_keys_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "states" ADD CONSTRAINT "states_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "events" ADD CONSTRAINT "events_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "webhooks" ADD CONSTRAINT "webhooks_space_id_fkey" FOREIGN KEY ("space_id") REFERENCES "spaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "deliveries" ADD CONSTRAINT "deliveries_webhook_id_fkey" FOREIGN KEY ("webhook_id") REFERENCES "webhooks"("id") ON DELETE CASCADE ON UPDATE CASCADE;
