const ADMINS = ['account admin'];
const SPACE_ADMINS = [
  ...ADMINS,
  'space admin',
  "account admin's space token",
  "admin service account's token",
];
const DEVELOPERS = [...SPACE_ADMINS, 'developer'];
const OWNERS = [...SPACE_ADMINS, 'owner'];
const OPERATORS = [...DEVELOPERS, 'owner', 'collaborator'];
const PARTICIPANTS = [...OPERATORS, 'approver', 'read-only collaborator'];
const VIEWERS = [...PARTICIPANTS, 'space viewer'];
const MEMBERS = [...PARTICIPANTS, 'member'];
const READERS = [...MEMBERS, 'space viewer'];
const SIGNED_IN = [...READERS, 'admin of another space', "account admin's token for another space"];
const PEOPLE = SIGNED_IN.filter((who) => !who.includes('token'));
const LIMITED = ['limited token that launched it', 'limited token of another pipeline'];
export const EVERYONE = [...SIGNED_IN, ...LIMITED, 'no token', 'wrong token'];

/** The limited tokens are `owner`'s. They are let in by these routes too, and by no other that needs a token. */
export const FOR_LIMITED_TOKENS: [string[], string][] = [
  [
    LIMITED,
    `GET /api/accounts/me; POST /api/accounts/logout; GET /api/spaces; GET /api/accounts/user_spaces; GET S; GET S/catalog/:name;
     POST S/uploads; POST S/environments; POST S/sandbox; POST S/plans; PUT S/environments/by-name/:name;
     GET S/environments; GET S/environments/v2; GET S/workflow_runs; GET S/changes; GET S/waiting_runs`,
  ],
  [
    ['limited token that launched it'],
    `GET E; GET E/outputs; GET E/runs; GET E/runs/:run/log; GET E/runs/:run/tasks; GET E/events; GET E/operations;
     GET E/operations/:operation; GET E/approvals; POST E/approvals/:approval; GET E/actions; GET E/rollback;
     GET E/introspection; GET E/drift_schedule; GET E/workflows_v2; GET /api/environment/logs/:run;
     GET /api/settings/environmentfeed; GET S/environments/by-name/:name; DELETE S/environments/by-name/:name;
     DELETE E; DELETE S/sandbox/:id; PUT E/extend; PUT E/scheduled_end_time; POST E/reconcile; POST E/update_v2;
     PUT E/update_env; POST E/runs/:run/cancel; POST E/operations; POST E/operations/:operation/cancel;
     POST E/driftcheck/:grain; PUT E/labels; PUT E/protection`,
  ],
];

const AGENT_CALLS = `identify register claim findFinished recover followRuns reportPodGone admit
  renew waitForCancel appendOutput report fetchSource loadState saveState claimState checkPolicies finish`.split(
  /\s+/,
);

/** Who may call what. `S` is a space, and `E` an environment that `owner`, a member, launched there. */
export const TABLE: [string[], string][] = [
  [
    EVERYONE,
    `GET /healthz; GET /readyz; GET /openapi.json; GET /blueprint.schema.json; POST /api/accounts/:account/login;
     POST S/repositories/:name/push;
     GET /api/accounts/login_methods; POST /api/accounts/sso/start; POST /api/accounts/sso/finish;
     POST /api/accounts/terminal/collect; GET /login/*;
     GET /; GET /spaces/*; GET /spaces; GET /login; GET /account; GET /account/*; GET /:space/sandboxes/:id; GET /assets/:file`,
  ],
  [
    SIGNED_IN,
    `GET /api/accounts/me; POST /api/accounts/logout; GET /api/spaces; GET /api/accounts/user_spaces;
     GET /api/environments/labels; GET /api/environments/labels/:key; GET /api/automation/workflows/:name`,
  ],
  [
    ADMINS,
    `GET /api/settings/sso; PUT /api/settings/sso; DELETE /api/settings/sso; DELETE /api/accounts/users/:email/identity`,
  ],
  [[], AGENT_CALLS.map((call) => `POST /api/agent/:version/${call}`).join(';')],
  [PEOPLE, `POST /api/accounts/terminal/approve; PUT /api/accounts/me/password`],
  [
    MEMBERS,
    `POST S/environments; POST S/sandbox; POST S/plans; POST S/input_forms; PUT S/environments/by-name/:name;
     GET S/environments/consumption/run_policies; POST S/uploads; GET S/uploads/:name`,
  ],
  [PARTICIPANTS, `POST E/approvals/:approval`],
  [DEVELOPERS, `GET S/service_accounts`],
  [
    SPACE_ADMINS,
    `POST S/service_accounts; PATCH S/service_accounts/:name; DELETE S/service_accounts/:name;
     GET S/service_accounts/:name/dependents`,
  ],
  [
    READERS,
    `GET S; GET S/agents; GET S/blueprints; GET S/catalog; GET S/catalog/:name; GET S/automation/workflows/launch_details;
     GET S/environments; GET S/environments/v2; GET S/labels; GET S/asset-library;
     GET S/workflow_runs; GET S/catalog/:name/presentation; GET S/published_environments;
     GET S/changes; GET S/waiting_runs; PATCH /api/long-token/:space/:token;
     POST /api/long-token/:space/longtoken; GET /api/long-token/:space/longtokens; DELETE /api/long-token/:space/:token`,
  ],
  [
    VIEWERS,
    `GET E; GET E/outputs; GET E/runs; GET E/runs/:run/log; GET E/runs/:run/tasks; GET E/events; GET E/states;
     GET E/host_keys; GET E/operations; GET E/operations/:operation; GET E/approvals;
     GET E/actions; GET E/rollback; GET E/introspection; GET E/drift_schedule; GET S/environments/by-name/:name;
     GET E/publish-info; GET E/incoming_connections; GET E/plan/:handle; GET E/workflows; GET E/workflows_v2;
     GET E/input_form; GET E/presentation; GET /api/environment/logs/:run; GET /api/settings/environmentfeed`,
  ],
  [
    OPERATORS,
    `POST E/input_form;
     DELETE E; DELETE S/sandbox/:id; PUT E/extend; PUT E/scheduled_end_time; POST E/reconcile; POST E/update_v2;
     PUT E/update_env; POST E/runs/:run/cancel; POST E/operations; POST E/operations/:operation/cancel;
     POST E/:grain/:resource/run_action/:action;
     POST E/driftcheck/:grain; PUT E/drift_schedule; PUT E/labels;
     PUT E/workflows; PATCH E/workflows_v2/:name; DELETE S/environments/by-name/:name`,
  ],
  [
    OWNERS,
    `PUT E/protection; PUT E/update_v2/:name/rename; PUT E/collaborators;
     POST E/publish; POST E/unpublish; PATCH E/publish-info`,
  ],
  [
    DEVELOPERS,
    `DELETE E/release; DELETE S/environments/force/:id; DELETE E/host_keys/:host;
     GET S/blueprints/:name/editable; POST S/validations/blueprints; GET S/users;
     GET S/eac; GET S/eac/registration_candidates; POST S/eac/register; PUT S/eac/enable; DELETE S/eac/unregister;
     GET E/eac; PUT E/eac/detach; DELETE E/eac; POST E/plan;
     GET S/repositories; POST S/repositories/:name/update; GET S/repositories/:name/assets;
     GET S/settings/tags; GET S/repositories/:repository/blueprints/:blueprint/settings/tags; GET S/blueprint_icons;
     GET S/settings/parameters; GET S/settings/parameters/:name;
     GET S/settings/credentialstore; GET S/settings/credentialstore/:name`,
  ],
  [
    SPACE_ADMINS,
    `PUT S; POST S/users; DELETE S/users/:email; GET S/settings/audit; GET E/runs/:run/state;
     GET S/subscriptions; POST S/subscriptions; PUT S/subscriptions; DELETE S/subscriptions;
     POST S/subscriptions/:webhook/secret; POST S/subscriptions/:webhook/ping; GET S/subscriptions/:webhook/deliveries;
     POST S/subscriptions/:webhook/deliveries/:delivery/redeliver;
     POST S/subscriptions/test; PATCH S/subscriptions/setEnabled; GET S/settings/audit/export;
     POST S/repositories; POST S/repositories/:name; PUT S/repositories/:name; DELETE S/repositories;
     POST S/repositories/:name/webhook; DELETE S/repositories/:name/webhook;
     PATCH S; PATCH S/subscriptions/:webhook; PATCH S/settings/credentialstore/:name;
     GET S/repositories/:name/dependents; GET S/subscriptions/:webhook/dependents;
     GET S/settings/parameters/:name/dependents; GET S/settings/credentialstore/:name/dependents;
     POST S/catalog; PUT S/catalog/launch_allowed; DELETE S/catalog/:name; PUT S/repositories/:repository/blueprints/:name/policies;
     POST S/settings/tags; PUT S/settings/tags/:name; DELETE S/settings/tags/:name;
     POST S/repositories/:repository/blueprints/:blueprint/settings/tags;
     PUT S/repositories/:repository/blueprints/:blueprint/settings/tags/:name;
     DELETE S/repositories/:repository/blueprints/:blueprint/settings/tags/:name;
     POST S/labels; PUT S/labels/update; DELETE S/labels; POST S/blueprint_icons; DELETE S/blueprint_icons;
     PUT S/catalog/labels; PUT S/catalog/icons; PUT S/blueprints/display_name;
     POST S/asset-library/:name; DELETE S/asset-library/:name;
     POST S/settings/parameters; PUT S/settings/parameters/:name; DELETE S/settings/parameters/:name;
     POST S/settings/credentialstore; PUT S/settings/credentialstore/:name; DELETE S/settings/credentialstore/:name`,
  ],
  [
    ADMINS,
    `GET /metrics; POST /api/spaces; DELETE S; GET /api/settings/audit;
     GET /api/policies; POST /api/policies; GET /api/policies/:name; PATCH /api/policies/:name;
     DELETE /api/policies/:name; POST /api/policies/:name/update;
     GET /api/settings/webhooks; PUT /api/settings/webhooks; GET /api/settings/audit/export;
    GET /api/settings/restore; POST /api/settings/restore/resume;
     GET /api/accounts/users; POST /api/accounts/users;
     GET /api/accounts/users/:email; PUT /api/accounts/users/:email; DELETE /api/accounts/users/:email;
     GET /api/groups; POST /api/groups; PUT /api/groups/:name; DELETE /api/groups/:name;
     GET /api/groups/:name; PATCH /api/groups/:name; PATCH /api/accounts/users/:email;
     PATCH /api/settings/credentialstore/:name; GET /api/settings/waiting_runs;
     GET S/dependents; GET /api/accounts/users/:email/dependents; GET /api/groups/:name/dependents;
     GET /api/settings/parameters/:name/dependents; GET /api/settings/credentialstore/:name/dependents;
     GET /api/settings/agents; PUT /api/settings/agents/:name; DELETE /api/settings/agents/:name;
     POST /api/settings/agents; POST /api/settings/agents/:name/token; DELETE /api/settings/agents/:name/token;
     GET /api/input_sources; POST /api/input_sources; GET /api/input_sources/:name; PUT /api/input_sources/:name;
     DELETE /api/input_sources/:name;
     GET /api/settings/tags; POST /api/settings/tags; PUT /api/settings/tags/:name; DELETE /api/settings/tags/:name;
     POST /api/environments/labels; PUT /api/environments/labels/:key; DELETE /api/environments/labels/:key;
     GET /api/settings/parameters; POST /api/settings/parameters;
     GET /api/settings/parameters/:name; PUT /api/settings/parameters/:name; DELETE /api/settings/parameters/:name;
     GET /api/settings/credentialstore; POST /api/settings/credentialstore; GET /api/settings/credentialstore/:name;
     PUT /api/settings/credentialstore/:name; DELETE /api/settings/credentialstore/:name`,
  ],
];
