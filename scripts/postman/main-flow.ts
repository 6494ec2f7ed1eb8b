import type { Operation } from './document.ts';
import { composeRequest } from './request.ts';

interface Step {
  name: string;
  operationId: string;
  query?: Record<string, string>;
  body?: object;
  status?: number;
  /** Lines of Postman's script, run on the reply. */
  script?: string[];
}

const wait = { wait: '300' };

const STEPS: Step[] = [
  {
    name: 'List the catalog',
    operationId: 'listCatalog',
    script: check(
      'The blueprint is published',
      "pm.expect(pm.response.json().map(({ name }) => name)).to.include(pm.variables.get('blueprint'));",
    ),
  },
  {
    name: 'Launch',
    operationId: 'launchEnvironment',
    body: { blueprint_name: '{{blueprint}}', inputs: {}, duration: 'PT1H' },
    status: 202,
    script: [
      "pm.collectionVariables.set('environmentId', pm.response.json().id);",
      '// Without an environment, the remaining steps have nothing to do.',
      'if (pm.response.code !== 202) pm.execution.setNextRequest(null);',
    ],
  },
  {
    name: 'Wait until it is active',
    operationId: 'getEnvironment',
    query: wait,
    script: checkStatus('Active'),
  },
  {
    name: 'Read the outputs',
    operationId: 'getOutputs',
    script: check('It has outputs', 'pm.expect(pm.response.json()).not.to.be.empty;'),
  },
  {
    name: 'List the runs',
    operationId: 'listRuns',
    script: [
      'const { runs } = pm.response.json();',
      "pm.collectionVariables.set('runId', runs[0].id);",
      ...check('The first run succeeded', "pm.expect(runs[0].status).to.equal('succeeded');"),
    ],
  },
  {
    name: "Read the first run's log",
    operationId: 'getRunLog',
    script: check('The log has text', 'pm.expect(pm.response.text()).not.to.be.empty;'),
  },
  { name: 'End', operationId: 'endEnvironment', status: 202 },
  {
    name: 'Wait until it has ended',
    operationId: 'getEnvironment',
    query: wait,
    script: checkStatus('Ended'),
  },
];

/** The folder that takes one environment from launch to end. */
export function composeMainFlow(operations: Operation[]): object {
  return {
    name: 'Main flow',
    description: 'Run this folder to launch `blueprint`, read its outputs and a log, and end it.',
    item: STEPS.map(({ name, operationId, query, body, status = 200, script = [] }) => {
      const operation = operations.find((each) => each.operationId === operationId);
      if (!operation) throw new Error(`The main flow calls ${operationId}, which the API does not have.`);
      const exec = [...check(`It answers ${status}`, `pm.response.to.have.status(${status});`), ...script];
      return {
        name,
        request: composeRequest({ ...operation, body }, query),
        event: [{ listen: 'test', script: { type: 'text/javascript', exec } }],
      };
    }),
  };
}

function checkStatus(status: string): string[] {
  return check(
    `It is ${status}`,
    `pm.expect(pm.response.json().details.computed_status).to.equal('${status}');`,
  );
}

function check(title: string, assertion: string): string[] {
  return [`pm.test('${title}', () => {`, `  ${assertion}`, '});'];
}
