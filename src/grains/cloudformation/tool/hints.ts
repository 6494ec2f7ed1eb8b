import { type Problem, problemOf, Refusal } from '../../../problem.ts';

/** The first that matches is given. */
const HINTS: [RegExp, string][] = [
  [
    /UPDATE_ROLLBACK_FAILED/,
    'Fix the resource that could not be rolled back, choose "Continue update rollback" in the AWS console, and reconcile.',
  ],
  [/TerminationProtection/i, "Turn off the stack's termination protection, and try again."],
  [/bucket.{0,60}not empty/i, 'Empty the bucket and try again, or give it "DeletionPolicy: Retain".'],
  [/Export .+ (in use|cannot be)/, 'Another stack imports this export. Change or delete that stack first.'],
  [/DELETE_FAILED/, 'Remove what keeps the resource from being deleted, and end the environment again.'],
  [
    /ExpiredToken|token .*expired/i,
    "The credential's session token has expired. Give it a new one, or a role.",
  ],
  [
    /InvalidClientTokenId|SignatureDoesNotMatch|InvalidAccessKeyId/,
    "Check the credential's key and secret, and that its account has this region enabled.",
  ],
  [/sts:AssumeRole/, "Check the role's trust policy, and the credential's role_arn and external_id."],
  [/not authorized|Access ?Denied/i, "Allow this action in the IAM policy of the grain's credential."],
  [/must have values/, 'Give each of these parameters under the grain\'s "inputs".'],
  [/do not exist in the template/, 'Remove these from the grain\'s "inputs", or declare them as parameters.'],
  [
    /already exists/i,
    'Each environment has a stack of its own, so leave the name out, or make it from AWS::StackName or {{ envid }}.',
  ],
  [/NoSuchBucket|PermanentRedirect/, 'Check the "bucket-name" and "region" under "template-storage".'],
  [/S3 error|TemplateURL/, "Check the template's URL, and that the grain's credential may read it."],
  [/Template (format )?error/, 'Correct the template. "cfn-lint" shows the line.'],
  [/LimitExceeded|limit exceeded|quota/i, 'The account has reached a quota. Free some, or ask AWS for more.'],
  [
    /ENOTFOUND|ECONNREFUSED|EAI_AGAIN|TimeoutError/,
    'Check the region, and that the agent can reach AWS. Behind a proxy it needs HTTPS_PROXY.',
  ],
];

const NO_CREDENTIALS = {
  code: 'aws_credentials_missing',
  hint: 'Name a credential of type aws under the grain\'s "authentication". The agent\'s ~/.aws and instance role are not used.',
};

const LONGEST_MESSAGE = 8000;

export function hintFor(message: string): string | undefined {
  return HINTS.find(([pattern]) => pattern.test(message))?.[1];
}

export function explain(error: unknown): Problem {
  if (error instanceof Refusal || !(error instanceof Error)) return fit(problemOf(error));
  if (error.name === 'CredentialsProviderError')
    return { ...NO_CREDENTIALS, message: `The run has no AWS credentials: ${error.message}.` };
  const { code = error.name } = error as NodeJS.ErrnoException;
  const message = `A request to AWS failed with ${code}: ${error.message}`;
  return fit({ code: 'aws_request_failed', message, hint: hintFor(`${error.name} ${message}`) });
}

/** It keeps whole lines only, because half a secret would not be masked. */
function fit(problem: Problem): Problem {
  const lines = problem.message.split('\n');
  while (lines.join('\n').length > LONGEST_MESSAGE) lines.pop();
  return { ...problem, message: lines.join('\n') || "AWS's answer is too long to show." };
}
