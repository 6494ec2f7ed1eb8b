import { readdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { blueprint } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { startBackend } from '../support/state-backend.ts';
import { terraform, terragruntWith } from '../support/tools.ts';

const PATH = [terragruntWith(terraform), process.env.PATH].join(delimiter);
const server = await startTestServer({ env: { ...process.env, PATH } });

/** The resource is a file with the name that it is given. */
const main = (folder: string) => `
  variable "name" {}
  resource "terraform_data" "it" {
    input            = "${folder}/\${var.name}"
    triggers_replace = var.name
    provisioner "local-exec" { command = "touch \${self.input}" }
    provisioner "local-exec" {
      when    = destroy
      command = "rm \${self.input}"
    }
  }
  output "it" { value = { names = [var.name], none = null, size = 1 } }`;

const remoteState = (backend: string, config: string) => `
  terraform { source = "../module" }
  remote_state {
    backend  = "${backend}"
    generate = { path = "backend.tf", if_exists = "overwrite" }
    config   = { ${config} }
  }`;

test("a dependency block reads an earlier grain's outputs in place of its mocks, and a remote_state is claimed", async () => {
  const [folder, { url }] = [await temporaryDirectory(), await startBackend()];
  const unit = (path: string, spec = {}) => ({ kind: 'terragrunt', spec: { source: { path }, ...spec } });
  const space = await server.createSpace({
    'module/main.tf': main(folder),
    'db/terragrunt.hcl': remoteState('local', 'path = "db.tfstate"'),
    'app/terragrunt.hcl': `${remoteState('http', `address = "${url}"`)}
      dependency "db" {
        config_path  = "../db"
        mock_outputs = { it = { names = ["mock"] } }
      }
      inputs = { name = "app-of-\${dependency.db.outputs.it.names[0]}" }`,
    'blueprints/both.yaml': blueprint({
      grains: {
        'my db': unit('db', { inputs: { name: 'db' } }),
        app: { ...unit('app'), 'depends-on': 'my db' },
      },
    }),
    'blueprints/rival.yaml': blueprint({ grains: { app: unit('app') } }),
  });
  const environment = await space.launch('both');
  expect((await environment.settled()).state.errors).toEqual([]);
  expect(readdirSync(folder)).toEqual(['app-of-db', 'db']);

  const rival = await space.launch('rival');
  expect((await rival.settled()).state.errors).toMatchObject([{ code: 'state_in_use' }]);

  expect((await environment.end()).computed_status).toBe('Ended');
  expect(readdirSync(folder)).toEqual([]);
});
