CREATE TYPE "operation_mode" AS ENUM ('change', 'preview', 'drift_check', 'action');
ALTER TYPE "operation_kind" ADD VALUE 'preview';
ALTER TYPE "operation_kind" ADD VALUE 'drift_check';
ALTER TYPE "operation_kind" ADD VALUE 'action';
ALTER TYPE "run_phase" ADD VALUE 'preview';
ALTER TYPE "run_phase" ADD VALUE 'drift_check';
ALTER TYPE "run_phase" ADD VALUE 'action';
ALTER TYPE "step_action" ADD VALUE 'drift_check';
ALTER TYPE "step_action" ADD VALUE 'action';

ALTER TABLE repositories ADD push_secret TEXT;
ALTER TABLE operations ADD comment TEXT, ADD idempotency_key TEXT, ADD parameters TEXT, ADD request TEXT, ADD request_digest TEXT;

-- A blueprint's warnings belong to the revision that has that blueprint.
ALTER TABLE revisions ADD warnings TEXT NOT NULL DEFAULT '[]';
UPDATE revisions SET warnings = e.warnings FROM environments e WHERE e.id = environment_id AND e.warnings <> '[]';
ALTER TABLE environments DROP warnings, ADD exposed_until TIMESTAMPTZ(3), ADD is_protected BOOLEAN NOT NULL DEFAULT false,
  ADD mode operation_mode NOT NULL DEFAULT 'change', ADD preview_revision INTEGER, ADD settings TEXT NOT NULL DEFAULT '{}';

-- No grain has been renamed yet, so each one's key is its path, and every revision has the same graph.
ALTER TABLE revision_grains DROP CONSTRAINT revision_grains_pkey, ADD depends_on TEXT[], ADD key TEXT, ADD rank INTEGER, ADD schedules TEXT;
UPDATE revision_grains d SET key = d.path, rank = g.position, depends_on = g.depends_on
FROM grains g WHERE g.environment_id = d.environment_id AND g.path = d.path;
ALTER TABLE revision_grains ALTER rank SET NOT NULL, ADD CONSTRAINT revision_grains_pkey PRIMARY KEY (environment_id, revision, key);

ALTER TABLE grains RENAME state_name TO key;
ALTER TABLE grains RENAME depends_on TO outlasted_by;
ALTER TABLE grains DROP CONSTRAINT grains_pkey, DROP dependents, ADD drift TEXT, ADD resources TEXT,
  ADD unwanted BOOLEAN NOT NULL DEFAULT false, ADD CONSTRAINT grains_pkey PRIMARY KEY (environment_id, key);

ALTER TABLE approvals DROP CONSTRAINT approvals_operation_id_grain_path_fkey, ADD grain_key TEXT;
ALTER TABLE runs DROP CONSTRAINT runs_operation_id_grain_path_fkey, ADD grain_key TEXT;
ALTER TABLE operation_steps DROP CONSTRAINT operation_steps_pkey, ADD grain_key TEXT, ADD findings TEXT,
  ADD forced BOOLEAN NOT NULL DEFAULT false, ADD unwanted BOOLEAN NOT NULL DEFAULT false;
DROP INDEX approvals_operation_id_grain_path_idx, runs_environment_id_grain_path_phase_attempt_key, runs_operation_id_grain_path_idx;
UPDATE approvals SET grain_key = grain_path;
UPDATE runs SET grain_key = grain_path;
UPDATE operation_steps SET grain_key = grain_path;
ALTER TABLE approvals ALTER grain_key SET NOT NULL;
ALTER TABLE runs ALTER grain_key SET NOT NULL;
ALTER TABLE operation_steps ADD CONSTRAINT operation_steps_pkey PRIMARY KEY (operation_id, grain_key);

CREATE TABLE "changes" (
    "id" BIGSERIAL NOT NULL,
    "run_id" TEXT NOT NULL,
    "space_id" INTEGER NOT NULL,
    "environment_id" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "target" TEXT NOT NULL,
    "summary" TEXT NOT NULL,

    CONSTRAINT "changes_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "schedules" (
    "environment_id" TEXT NOT NULL,
    "grain_key" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "cron" TEXT NOT NULL,
    "timezone" TEXT NOT NULL,
    "due_at" TIMESTAMPTZ(3),
    "operation_id" TEXT,
    "is_held" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "schedules_pkey" PRIMARY KEY ("environment_id","grain_key","action")
);

-- Postgres reads no JSON that holds a NUL or half a surrogate pair, and JSON.stringify escapes nothing else from d800 on.
INSERT INTO changes (run_id, space_id, environment_id, actor, at, target, summary)
SELECT r.id, e.space_id, e.id, o.actor, coalesce(r.finished_at, r.started_at, r.queued_at), left(task ->> 'host', 500), task ->> 'task'
FROM task_batches b JOIN runs r ON r.id = b.run_id JOIN operations o ON o.id = r.operation_id
JOIN environments e ON e.id = r.environment_id,
  json_array_elements(regexp_replace(b.tasks, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'g')::json) WITH ORDINALITY AS listed (task, number)
WHERE strpos(b.tasks, '"changed":true') > 0 AND task ->> 'changed' = 'true'
ORDER BY r.serial, b."offset", number;

CREATE INDEX "environments_exposed_until_idx" ON "environments"("exposed_until");
CREATE INDEX "changes_run_id_id_idx" ON "changes"("run_id", "id");
CREATE INDEX "changes_space_id_at_id_idx" ON "changes"("space_id", "at", "id");
CREATE INDEX "changes_space_id_target_at_id_idx" ON "changes"("space_id", "target", "at", "id");
CREATE INDEX "changes_space_id_actor_at_id_idx" ON "changes"("space_id", "actor", "at", "id");
CREATE INDEX "changes_environment_id_at_id_idx" ON "changes"("environment_id", "at", "id");
CREATE INDEX "schedules_due_at_idx" ON "schedules"("due_at");
CREATE INDEX "approvals_operation_id_grain_key_idx" ON "approvals"("operation_id", "grain_key");
CREATE INDEX "environments_space_id_name_idx" ON "environments"("space_id", "name");
CREATE INDEX "operations_status_environment_id_idx" ON "operations"("status", "environment_id");
CREATE INDEX "operations_kind_finished_at_idx" ON "operations"("kind", "finished_at");
CREATE UNIQUE INDEX "operations_environment_id_idempotency_key_key" ON "operations"("environment_id", "idempotency_key");
CREATE UNIQUE INDEX "revision_grains_environment_id_revision_path_key" ON "revision_grains"("environment_id", "revision", "path");
CREATE INDEX "runs_operation_id_grain_key_idx" ON "runs"("operation_id", "grain_key");
CREATE UNIQUE INDEX "runs_environment_id_grain_key_phase_attempt_key" ON "runs"("environment_id", "grain_key", "phase", "attempt");
ALTER TABLE "runs" ADD CONSTRAINT "runs_operation_id_grain_key_fkey" FOREIGN KEY ("operation_id", "grain_key") REFERENCES "operation_steps"("operation_id", "grain_key") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "changes" ADD CONSTRAINT "changes_run_id_fkey" FOREIGN KEY ("run_id") REFERENCES "runs"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "changes" ADD CONSTRAINT "changes_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "schedules" ADD CONSTRAINT "schedules_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_operation_id_fkey" FOREIGN KEY ("operation_id") REFERENCES "operations"("id") ON DELETE CASCADE ON UPDATE CASCADE;
