import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { S3 } from '@aws-sdk/client-s3';
import { execa } from 'execa';
import { afterFile } from './cleanup.ts';
import { requireTool } from './tools.ts';

export const REGION = 'eu-west-1';

/** One SSM parameter, which is named after its stack. `moto_server.py` says which words are special. */
export const TEMPLATE = `AWSTemplateFormatVersion: '2010-09-09'
Parameters:
  Word: { Type: String }
Resources:
  Note:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Ref AWS::StackName
      Type: String
      Value: !Ref Word
Outputs:
  Said: { Value: !Ref Word }
  Stack: { Value: !Ref AWS::StackName }
`;

/** Even a request that ignored the endpoint would not leave the machine, since nothing listens at this proxy. */
const OFFLINE = {
  AWS_EC2_METADATA_DISABLED: 'true',
  ...{ http_proxy: 'http://127.0.0.1:1', https_proxy: 'http://127.0.0.1:1', no_proxy: '127.0.0.1' },
};

/** Moto on loopback, until the test file ends. */
export async function startMoto() {
  const script = fileURLToPath(new URL('moto_server.py', import.meta.url));
  const child = execa(requireTool('moto/bin/python3'), [script], {
    env: { ...OFFLINE, AWS_ACCESS_KEY_ID: 'dummy', AWS_SECRET_ACCESS_KEY: 'dummy' },
    extendEnv: false,
    reject: false,
  });
  afterFile(async () => {
    child.kill('SIGKILL');
    await child;
  });
  const port = await Promise.race([
    once(child.stdout, 'data').then(String),
    child.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const endpoint = `http://127.0.0.1:${port.trim()}`;
  const settings = {
    endpoint,
    region: REGION,
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  };
  const cloudFormation = new CloudFormation({ ...settings, defaultsMode: 'standard' });

  async function ssm(action: string, body: object) {
    const headers = {
      'x-amz-target': `AmazonSSM.${action}`,
      'content-type': 'application/x-amz-json-1.1',
      authorization: `AWS4-HMAC-SHA256 Credential=dummy/20300101/${REGION}/ssm/aws4_request`,
    };
    return (await fetch(endpoint, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  }

  return {
    /** What every run must have. */
    env: { ...OFFLINE, AWS_ENDPOINT_URL: endpoint },
    cloudFormation,
    s3: new S3({ ...settings, defaultsMode: 'standard' }),
    /** Those that are not deleted, and whose names hold the text. */
    async stacks(text: string) {
      const { Stacks = [] } = await cloudFormation.describeStacks({});
      return Stacks.filter(({ StackName }) => StackName?.includes(text));
    },
    readNote: async (Name: string) => (await ssm('GetParameter', { Name })).Parameter?.Value,
    editNote: (Name: string, Value: string) =>
      ssm('PutParameter', { Name, Value, Type: 'String', Overwrite: true }),
  };
}
