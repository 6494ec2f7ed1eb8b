CREATE TYPE "operation_kind" AS ENUM ('launch', 'update', 'reconcile', 'end');
CREATE TYPE "operation_status" AS ENUM ('queued', 'running', 'succeeded', 'failed', 'cancelled');
CREATE TYPE "operation_trigger" AS ENUM ('person', 'token', 'schedule');
CREATE TYPE "step_action" AS ENUM ('deploy', 'destroy');
CREATE TYPE "step_status" AS ENUM ('pending', 'running', 'succeeded', 'failed', 'cancelled', 'denied');
CREATE TYPE "step_effect" AS ENUM ('unknown', 'add', 'change', 'remove', 'none');

CREATE TABLE "tree_chunks" (
    "tree_id" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "chunk_id" TEXT NOT NULL,

    CONSTRAINT "tree_chunks_pkey" PRIMARY KEY ("tree_id","position")
);

CREATE TABLE "chunks" (
    "id" TEXT NOT NULL,
    "data" BYTEA NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "chunks_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "revisions" (
    "environment_id" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "blueprint_branch" TEXT,
    "blueprint_commit" TEXT,
    "blueprint_text" TEXT NOT NULL,
    "declarations" TEXT NOT NULL,
    "inputs" TEXT NOT NULL,

    CONSTRAINT "revisions_pkey" PRIMARY KEY ("environment_id","number")
);

CREATE TABLE "revision_grains" (
    "environment_id" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "path" TEXT NOT NULL,
    "definition" TEXT NOT NULL,

    CONSTRAINT "revision_grains_pkey" PRIMARY KEY ("environment_id","revision","path")
);

CREATE TABLE "large_values" (
    "environment_id" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "data" TEXT NOT NULL,

    CONSTRAINT "large_values_pkey" PRIMARY KEY ("environment_id","id")
);

CREATE TABLE "operations" (
    "id" TEXT NOT NULL,
    "serial" BIGSERIAL NOT NULL,
    "environment_id" TEXT NOT NULL,
    "kind" "operation_kind" NOT NULL,
    "status" "operation_status" NOT NULL DEFAULT 'queued',
    "actor" TEXT NOT NULL,
    "trigger" "operation_trigger" NOT NULL,
    "asked_by_admin" BOOLEAN NOT NULL DEFAULT false,
    "options" TEXT NOT NULL DEFAULT '{}',
    "revision_before" INTEGER,
    "revision_after" INTEGER,
    "errors" TEXT NOT NULL DEFAULT '[]',
    "requested_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "started_at" TIMESTAMPTZ(3),
    "finished_at" TIMESTAMPTZ(3),

    CONSTRAINT "operations_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "operation_steps" (
    "operation_id" TEXT NOT NULL,
    "grain_path" TEXT NOT NULL,
    "action" "step_action" NOT NULL,
    "status" "step_status" NOT NULL DEFAULT 'pending',
    "effect" "step_effect" NOT NULL DEFAULT 'unknown',
    "waiting_for" INTEGER NOT NULL,
    "releases" TEXT[],
    "status_before" "grain_status" NOT NULL,
    "was_deployed" BOOLEAN NOT NULL,
    "took_effect" BOOLEAN NOT NULL DEFAULT false,
    "characters" INTEGER NOT NULL DEFAULT 0,
    "rendered_scope" TEXT,
    "grain_status" "grain_status" NOT NULL,
    "revision" INTEGER NOT NULL,
    "started" BOOLEAN NOT NULL,
    "skipped" BOOLEAN NOT NULL,
    "scope" TEXT,
    "shown" TEXT,
    "pin_keys" TEXT[],
    "result" TEXT,
    "fingerprint" TEXT,
    "error" TEXT,

    CONSTRAINT "operation_steps_pkey" PRIMARY KEY ("operation_id","grain_path")
);

-- Each archive becomes chunks of 1 MiB. A copy without compression lets `substring` read just its part.
CREATE TEMPORARY TABLE archives (id text, archive bytea) ON COMMIT DROP;
ALTER TABLE archives ALTER archive SET STORAGE EXTERNAL;
INSERT INTO archives SELECT id, archive || ''::bytea FROM trees;
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;
INSERT INTO chunks (id, data)
SELECT id || '-' || n, substring(archive FROM n * 1048576 + 1 FOR 1048576)
FROM archives, generate_series(0, (length(archive) - 1) / 1048576) AS n;
INSERT INTO tree_chunks (tree_id, position, chunk_id)
SELECT id, n, id || '-' || n FROM archives, generate_series(0, (length(archive) - 1) / 1048576) AS n;
ALTER TABLE trees DROP archive, ADD created_at TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP;

-- Each environment gets one revision. Ciphertext is bound to its purpose and not to its row, so it can be copied.
INSERT INTO revisions (environment_id, number, blueprint_branch, blueprint_commit, blueprint_text, declarations, inputs)
SELECT id, 1, blueprint_branch, blueprint_commit, blueprint_text, declarations, inputs FROM environments;
INSERT INTO revision_grains (environment_id, revision, path, definition)
SELECT environment_id, 1, path, definition FROM grains;

ALTER TABLE pins DROP CONSTRAINT pins_environment_id_fkey, DROP CONSTRAINT pins_pkey,
  ADD revision INTEGER NOT NULL DEFAULT 1, ADD secret_origin TEXT;
UPDATE pins SET key = encode(sha256(convert_to(key, 'UTF8')), 'hex');
ALTER TABLE pins ALTER revision DROP DEFAULT, ADD CONSTRAINT pins_pkey PRIMARY KEY (environment_id, revision, key);

ALTER TABLE grains ADD revision INTEGER NOT NULL DEFAULT 1, ADD state_name TEXT,
  ADD was_deployed BOOLEAN NOT NULL DEFAULT false;
UPDATE grains g SET state_name = path,
  was_deployed = status = 'deployed' OR (status IN ('pending', 'deploying') AND result IS NOT NULL AND error IS NULL AND coalesce((
    SELECT status = 'succeeded' FROM runs
    WHERE environment_id = g.environment_id AND grain_path = g.path AND phase = 'deploy' AND started_at IS NOT NULL
    ORDER BY serial DESC LIMIT 1), true)),
  pin_keys = ARRAY(SELECT encode(sha256(convert_to(key, 'UTF8')), 'hex') FROM unnest(pin_keys) AS key);

-- Its history becomes a launch, the update that is under way if there is one, and its end if that was asked for.
CREATE TEMPORARY TABLE histories ON COMMIT DROP AS
SELECT id, 'l' || left(md5(id), 11) AS launch_id, 'u' || left(md5(id), 11) AS update_id, 'e' || left(md5(id), 11) AS end_id,
  CASE
    WHEN status = 'updating' THEN 'update'
    WHEN status IN ('launching', 'cancelling') THEN 'launch'
    WHEN status = 'terminating' OR EXISTS (SELECT FROM grains WHERE environment_id = e.id AND status = 'destroying') THEN 'end'
    WHEN busy > 0 THEN 'launch'
  END AS open_kind,
  EXISTS (SELECT FROM grains g WHERE environment_id = e.id AND (NOT started OR status IN ('pending', 'failed', 'cancelled'))) AS has_failed,
  (SELECT max(finished_at) FROM runs WHERE environment_id = e.id AND phase <> 'destroy') AS deployed_at,
  (SELECT max(finished_at) FROM runs WHERE environment_id = e.id) AS last_run_at,
  coalesce(request.at, started_at) AS requested_at, coalesce(request.data::json ->> 'actor', initiator_email) AS actor
FROM environments e LEFT JOIN LATERAL (
  SELECT at, data FROM events
  WHERE environment_id = e.id AND data ~ '"action":"(update|reconcile|end|force_end|release)"'
  ORDER BY id DESC LIMIT 1) request ON true;

INSERT INTO operations (id, environment_id, kind, status, actor, trigger, asked_by_admin, revision_after, requested_at, started_at, finished_at)
SELECT launch_id, e.id, 'launch',
  CASE WHEN open_kind = 'launch' THEN 'running' WHEN has_failed AND status <> 'updating' THEN 'failed' ELSE 'succeeded' END::operation_status,
  initiator_email, 'person', asked_by_admin, 1, started_at, started_at,
  CASE WHEN open_kind IS DISTINCT FROM 'launch' THEN coalesce(deployed_at, started_at) END
FROM histories JOIN environments e USING (id);

-- The inputs from before it are not known, so it has no revision to go back to.
INSERT INTO operations (id, environment_id, kind, status, actor, trigger, asked_by_admin, revision_after, requested_at, started_at)
SELECT update_id, e.id, 'update', 'running', actor, 'person', asked_by_admin, 1, requested_at, requested_at
FROM histories JOIN environments e USING (id) WHERE open_kind = 'update';

INSERT INTO operations (id, environment_id, kind, status, actor, trigger, options, revision_before, revision_after, requested_at, started_at, finished_at)
SELECT end_id, e.id, 'end',
  CASE WHEN status = 'cancelling' THEN 'queued' WHEN open_kind = 'end' THEN 'running'
    WHEN status = 'terminating_failed' THEN 'failed' ELSE 'succeeded' END::operation_status,
  actor, CASE actor WHEN 'grainyard' THEN 'schedule' ELSE 'person' END::operation_trigger,
  CASE status WHEN 'force_ended' THEN '{"force":true}' ELSE '{}' END,
  CASE WHEN status <> 'cancelling' THEN 1 END, CASE WHEN status <> 'cancelling' THEN 1 END,
  requested_at, CASE WHEN status <> 'cancelling' THEN requested_at END,
  CASE WHEN status <> 'cancelling' AND open_kind IS DISTINCT FROM 'end' THEN coalesce(ended_at, last_run_at, requested_at) END
FROM histories JOIN environments e USING (id)
WHERE status IN ('cancelling', 'terminating', 'terminating_failed', 'ended', 'force_ended');

-- Only the steps of an operation that is under way have a working copy of their grain.
INSERT INTO operation_steps (
  operation_id, grain_path, action, status, effect, waiting_for, releases, status_before, was_deployed,
  grain_status, revision, started, skipped, pin_keys, error, rendered_scope, scope, shown, result, fingerprint)
SELECT o.id, path, step.action::step_action, step.status::step_status,
  CASE WHEN step.status = 'pending' THEN 'unknown' WHEN skipped THEN 'none'
    WHEN o.kind = 'end' THEN 'remove' WHEN o.kind = 'launch' THEN 'add' ELSE 'change' END::step_effect,
  waiting_for,
  CASE WHEN o.kind <> 'end' THEN dependents ELSE ARRAY(
    SELECT path FROM grains WHERE environment_id = g.environment_id AND path = ANY (g.depends_on) AND started) END,
  CASE WHEN o.kind = 'end' AND g.status <> 'destroying' THEN g.status ELSE 'pending' END, was_deployed,
  g.status, 1, started, skipped, pin_keys, error,
  CASE WHEN is_open THEN scope END, CASE WHEN is_open THEN scope END, CASE WHEN is_open THEN shown END,
  CASE WHEN is_open THEN result END, CASE WHEN is_open THEN fingerprint END
FROM operations o JOIN grains g USING (environment_id), LATERAL (
  SELECT o.status = 'running' AS is_open, CASE o.kind WHEN 'end' THEN 'destroy' ELSE 'deploy' END AS action,
    CASE
      WHEN o.kind = 'end' THEN CASE
        WHEN g.status = 'destroyed' THEN 'succeeded' WHEN g.status = 'destroying' THEN 'running'
        WHEN g.status = 'destroy_failed' AND waiting_for = 0 THEN 'failed' ELSE 'pending' END
      WHEN g.status IN ('failed', 'cancelled') THEN g.status::text
      WHEN o.status <> 'running' THEN CASE WHEN started THEN 'succeeded' ELSE 'pending' END
      WHEN g.status = 'deployed' THEN 'succeeded' WHEN g.status = 'deploying' THEN 'running' ELSE 'pending'
    END AS status) step
WHERE o.status <> 'queued' AND (o.kind <> 'end' OR started);

ALTER TABLE runs DROP CONSTRAINT runs_environment_id_grain_path_fkey,
  ADD fallback_for TEXT, ADD operation_id TEXT, ADD priority INTEGER NOT NULL DEFAULT 0,
  ADD revision INTEGER NOT NULL DEFAULT 1, ADD took_effect BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE runs RENAME quiet_at TO stopped_by;
DROP INDEX runs_environment_id_quiet_at_idx, runs_status_idx;
UPDATE runs r SET
  operation_id = CASE WHEN phase = 'destroy' THEN end_id
    WHEN open_kind = 'update' AND (r.finished_at IS NULL OR r.finished_at >= requested_at) THEN update_id ELSE launch_id END,
  took_effect = phase = 'deploy' AND started_at IS NOT NULL AND status <> 'running',
  fallback_for = substring(warnings FROM 'No agent named \\"(.*?)\\" has ever connected, so the agent'),
  claim = NULL
FROM histories h WHERE h.id = r.environment_id;
ALTER TABLE runs ALTER operation_id SET NOT NULL, ALTER revision DROP DEFAULT;

ALTER TABLE approvals ADD operation_id TEXT;
UPDATE approvals a SET operation_id = CASE WHEN open_kind = 'update' AND status = 'pending' THEN update_id ELSE launch_id END
FROM histories h WHERE h.id = a.environment_id;
ALTER TABLE approvals ALTER operation_id SET NOT NULL;

ALTER TABLE grains DROP definition, DROP waiting_for, ALTER state_name SET NOT NULL;
ALTER TABLE environments RENAME revision TO version;
ALTER TABLE environments ADD revision INTEGER NOT NULL DEFAULT 1, ADD operation_id TEXT,
  DROP asked_by_admin, DROP blueprint_branch, DROP blueprint_commit, DROP blueprint_text,
  DROP busy, DROP declarations, DROP failed, DROP inputs;
UPDATE environments e SET operation_id = o.id FROM operations o WHERE o.environment_id = e.id AND o.status = 'running';

ALTER TABLE events ADD context TEXT, ADD outputs TEXT, ADD pending BOOLEAN NOT NULL DEFAULT false;

-- Agents now claim runs themselves, and no longer take jobs.
ALTER TABLE agent_processes DROP queue_ids;
ALTER TABLE agent_processes RENAME lacking TO missing_kinds;
DO $$ BEGIN
  IF to_regclass('graphile_worker.jobs') IS NOT NULL THEN
    PERFORM graphile_worker.complete_jobs(ARRAY(SELECT id FROM graphile_worker.jobs WHERE task_identifier LIKE 'run:%'));
  END IF;
END $$;

CREATE INDEX "tree_chunks_chunk_id_idx" ON "tree_chunks"("chunk_id");
CREATE INDEX "operations_environment_id_serial_idx" ON "operations"("environment_id", "serial");
CREATE INDEX "operation_steps_operation_id_status_idx" ON "operation_steps"("operation_id", "status");
CREATE INDEX "approvals_operation_id_grain_path_idx" ON "approvals"("operation_id", "grain_path");
CREATE INDEX "events_pending_idx" ON "events"("pending");
CREATE UNIQUE INDEX "runs_claim_key" ON "runs"("claim");
CREATE INDEX "runs_status_agent_priority_serial_idx" ON "runs"("status", "agent", "priority", "serial");
CREATE INDEX "runs_operation_id_grain_path_idx" ON "runs"("operation_id", "grain_path");
CREATE INDEX "runs_environment_id_stopped_by_idx" ON "runs"("environment_id", "stopped_by");

ALTER TABLE "tree_chunks" ADD CONSTRAINT "tree_chunks_tree_id_fkey" FOREIGN KEY ("tree_id") REFERENCES "trees"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "tree_chunks" ADD CONSTRAINT "tree_chunks_chunk_id_fkey" FOREIGN KEY ("chunk_id") REFERENCES "chunks"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
ALTER TABLE "pins" ADD CONSTRAINT "pins_environment_id_revision_fkey" FOREIGN KEY ("environment_id", "revision") REFERENCES "revisions"("environment_id", "number") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "revisions" ADD CONSTRAINT "revisions_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "revision_grains" ADD CONSTRAINT "revision_grains_environment_id_revision_fkey" FOREIGN KEY ("environment_id", "revision") REFERENCES "revisions"("environment_id", "number") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "large_values" ADD CONSTRAINT "large_values_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "operations" ADD CONSTRAINT "operations_environment_id_fkey" FOREIGN KEY ("environment_id") REFERENCES "environments"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "operation_steps" ADD CONSTRAINT "operation_steps_operation_id_fkey" FOREIGN KEY ("operation_id") REFERENCES "operations"("id") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "runs" ADD CONSTRAINT "runs_operation_id_grain_path_fkey" FOREIGN KEY ("operation_id", "grain_path") REFERENCES "operation_steps"("operation_id", "grain_path") ON DELETE CASCADE ON UPDATE CASCADE;
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_operation_id_grain_path_fkey" FOREIGN KEY ("operation_id", "grain_path") REFERENCES "operation_steps"("operation_id", "grain_path") ON DELETE CASCADE ON UPDATE CASCADE;
