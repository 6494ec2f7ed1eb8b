/** By action. `{name}` is a field that the entry records, and `{1}` and `{2}` count the path's parts from its end. */
const REQUESTS: Partial<Record<string, string>> = {
  logIn: 'Sign in',
  logInWithProvider: 'Sign in through the identity provider',
  approveTerminal: 'Let a terminal log in',
  collectTerminalLogin: 'Sign in from a terminal',
  setSso: 'Set up single sign-on with {issuer}',
  removeSso: 'Turn off single sign-on',
  unlinkUser: 'Unlink the user {2} from the identity provider',
  logOut: 'Sign out',
  changePassword: 'Change their own password',
  recoverAccess: 'Recover the access of {1}',
  rotateKey: 'Change the secret key',
  resumeAfterRestore: 'Resume what a restore held',
  createToken: 'Create the token {title}',
  renameToken: 'Rename a token to {title}',
  revokeToken: 'Revoke a token',
  createServiceAccount: 'Add the service account {name}',
  patchServiceAccount: 'Give the service account {1} the role {space_role}',
  removeServiceAccount: 'Delete the service account {1}',
  createUser: 'Add the user {email}',
  editUser: 'Edit the user {1}',
  patchUser: 'Edit the user {1}',
  removeUser: 'Delete the user {1}',
  createGroup: 'Add the group {group_name}',
  editGroup: 'Edit the group {1}',
  patchGroup: 'Edit the group {1}',
  removeGroup: 'Delete the group {1}',
  grantRole: 'Give {email} the role {space_role}',
  removeMember: 'Remove the member {1}',
  createSpace: 'Add the space {name}',
  editSpace: 'Edit the space {1}',
  patchSpace: 'Edit the space {1}',
  removeSpace: 'Delete the space {1}',
  createAgent: 'Add the agent {name}',
  limitAgent: 'Choose the spaces of the agent {1}',
  forgetAgent: 'Delete the agent {1}',
  rotateAgentToken: 'Give the agent {2} a new token',
  revokeAgentToken: 'Revoke the token of the agent {2}',
  connectRepository: 'Connect the repository {repository_name}',
  editRepository: 'Edit the repository {1}',
  syncRepository: 'Sync the repository {2}',
  removeRepository: 'Disconnect the repository {repository_name}',
  createPushWebhook: 'Set up the push webhook of {2}',
  removePushWebhook: 'Remove the push webhook of {2}',
  publishBlueprint: 'Publish the blueprint {blueprint_name}',
  editAttachedWorkflow: 'Change the inputs or the schedule of the workflow {1}',
  runAttachedWorkflow: 'Run a workflow on an environment',
  enableWorkflow: 'Enable or disable the workflow {blueprint_name}',
  unpublishBlueprint: 'Unpublish the blueprint {1}',
  setPolicies: 'Set the policies of the blueprint {2}',
  setDisplayName: 'Set the display name of the blueprint {blueprint_name}',
  setBlueprintLabels: 'Set the labels of the blueprint {blueprint_name}',
  setBlueprintIcon: 'Set the icon of the blueprint {blueprint_name}',
  addToAssetLibrary: 'Add the blueprint {1} to the asset library',
  removeFromAssetLibrary: 'Take the blueprint {1} out of the asset library',
  uploadFiles: 'Upload files for an input',
  createInputSource: 'Add the input source {name}',
  editInputSource: 'Edit the input source {1}',
  removeInputSource: 'Delete the input source {1}',
  uploadIcon: 'Upload the icon {file_name}',
  removeIcon: 'Delete an icon',
  createCatalogLabel: 'Add the catalog label {name}',
  editCatalogLabel: 'Edit the catalog label {original_name}',
  removeCatalogLabel: 'Delete the catalog label {name}',
  createAccountLabel: 'Add the environment label {key}',
  replaceAccountLabel: 'Edit the environment label {1}',
  removeAccountLabel: 'Delete the environment label {1}',
  createTag: 'Add the tag {name}',
  replaceTag: 'Edit the tag {1}',
  removeTag: 'Delete the tag {1}',
  addSpaceTagValue: 'Override the tag {name} for the space',
  setSpaceTagValue: 'Override the tag {1} for the space',
  removeSpaceTagValue: "Remove the space's override of the tag {1}",
  addBlueprintTagValue: 'Override the tag {name} for the blueprint {3}',
  setBlueprintTagValue: 'Override the tag {1} for the blueprint {4}',
  removeBlueprintTagValue: 'Remove the override of the tag {1} for the blueprint {4}',
  createRegoPolicy: 'Add the policy {name}',
  patchRegoPolicy: 'Edit the policy {1}',
  updateRegoPolicy: 'Pin the policy {2} to another commit',
  removeRegoPolicy: 'Delete the policy {1}',
  registerEnvironmentFile: 'Register the environment file {environment_file_name}',
  enableEnvironmentFile: 'Enable or disable the environment file {eac_path}',
  unregisterEnvironmentFile: 'Unregister the environment file {eac_url}',
  detachEnvironment: 'Detach an environment from its file',
  detachAndEndEnvironment: 'Detach an environment from its file, and end it',
  planEnvironmentFile: "Preview an edit of an environment's file",
  launchEnvironment: 'Launch the blueprint {blueprint_name}',
  putEnvironmentByName: 'Launch or update the environment {1}',
  endEnvironment: 'End an environment',
  endEnvironmentByName: 'End the environment {1}',
  releaseEnvironment: 'Release an environment without a teardown',
  forceEndEnvironment: 'Force an environment to end',
  renameEnvironment: 'Rename an environment to {2}',
  changeLabels: "Change an environment's labels",
  changeCollaborators: "Change an environment's collaborators",
  publishEnvironment: 'Publish an environment',
  changePublishInfo: 'Change where an environment is published',
  unpublishEnvironment: 'Unpublish an environment',
  startOperation: 'Start an operation: {kind} {action}',
  cancelOperation: 'Cancel an operation',
  cancelRun: 'Cancel a run',
  reconcileEnvironment: "Retry an environment's grains",
  updateEnvironment: 'Update an environment',
  runResourceAction: 'Run the action {1} on {3}',
  checkDrift: 'Check the grain {1} for drift',
  setDriftSchedule: 'Schedule drift checks',
  setProtection: "Change an environment's protection",
  extendEnvironment: 'Extend an environment',
  scheduleEnd: 'Set when an environment ends',
  decideApproval: 'Decide an approval: {decision}',
  forgetHostKeys: 'Forget the host keys of {1}',
  revealOutputs: 'Reveal sensitive outputs',
  getState: 'Download a stored state',
  createWebhook: 'Add the webhook {name}',
  replaceWebhook: 'Edit a webhook',
  patchWebhook: 'Edit a webhook',
  removeWebhook: 'Delete a webhook',
  renewWebhookSecret: 'Give a webhook a new secret',
  enableWebhook: 'Turn a webhook on or off',
  testWebhook: 'Send a test notification',
  exportAuditLog: 'Export the audit log',
  pingWebhook: 'Ping a webhook',
  redeliver: "Redeliver a webhook's event",
  setWebhookSettings: 'Set the allowed targets',
};

/** An entry has the role as the server stores it. */
const ROLES = new Map([
  ['"viewer"', 'Space Viewer'],
  ['"member"', 'Space Member'],
  ['"developer"', 'Space Developer'],
  ['"space_admin"', 'Space Admin'],
]);

const SETTING = /^(create|edit|patch|remove)(Account|Space)(Parameter|Credential)$/;
const VERBS: Partial<Record<string, string>> = { create: 'Add', remove: 'Delete' };

/** What was asked for. The entry's status says whether it was done. */
export function describeRequest({ action, target }: { action: string; target: string }): string {
  const [first = '', path = first] = target.split(' ');
  const parts = path.split('/');
  const fields = new Map(
    [...target.matchAll(/ (\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, name, json = '']) => [name, json]),
  );
  return templateOf(action)
    .replace(/\{(\w+)\}/g, (_, key: string) => {
      const role = key === 'space_role' && ROLES.get(fields.get(key) ?? '"member"');
      if (role) return role;
      const index = Number(key);
      return index
        ? decode(decodeURIComponent, parts.at(-index))
        : decode((json) => String(JSON.parse(json)), fields.get(key));
    })
    .replace(/[\s:]+$/, '');
}

function templateOf(action: string): string {
  const [, verb, level, noun = ''] = SETTING.exec(action) ?? [];
  if (verb)
    return `${VERBS[verb] ?? 'Edit'} the ${level === 'Account' ? "account's " : ''}${noun.toLowerCase()} {${verb === 'create' ? 'name' : '1'}}`;
  // A read that was refused is recorded too, under a name such as listUsers.
  const words = action.replace(/\B[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return REQUESTS[action] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** A refused request may hold anything, and a long field is cut short. */
function decode(read: (text: string) => string, text = ''): string {
  try {
    return read(text);
  } catch {
    return text;
  }
}
