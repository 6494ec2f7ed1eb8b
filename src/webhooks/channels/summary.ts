import type { Detail, EnvironmentEvent, Notice } from '../notices.ts';

/** With these, a message fits Slack's 3,000 characters a block when escaped, and Teams' 28 KB. */
const LONGEST_TEXT = 500;
const MOST_DETAILS = 8;

/** A notice in words. The title and the paragraphs hold users' text, so each channel must show them literally. */
export interface Summary {
  /** One line. */
  title: string;
  paragraphs: string[];
  link?: { label: string; url: string };
}

const PREDICATES: Record<EnvironmentEvent, string> = {
  EnvironmentLaunched: 'is launching',
  EnvironmentDeployed: 'is active',
  EnvironmentActiveWithError: 'is active with an error',
  EnvironmentExtended: 'was extended',
  EnvironmentRescheduled: 'has a new end time',
  EnvironmentEnded: 'has ended',
  EnvironmentEndingFailed: 'could not be torn down',
  EnvironmentForceEnded: 'was forced to end',
  ActionFailed: 'had an action fail',
  DriftDetected: 'has drifted',
  WorkflowStarted: 'has started',
  WorkflowFailed: 'has failed',
  EnvironmentAwaitingApproval: 'awaits approval',
  EnvironmentEndingSoon: 'ends soon',
};

/** Inputs and outputs are left out, because a channel has more readers than an environment. */
export function summarize(notice: Notice, portalUrl: string | undefined): Summary {
  const { title, paragraphs, label, page } = describe(notice);
  const path = [notice.space, ...page].map(encodeURIComponent).join('/');
  return {
    title: tidy(title).replaceAll('\n', ' '),
    paragraphs: paragraphs.map(tidy),
    link: portalUrl === undefined ? undefined : { label, url: `${portalUrl}/spaces/${path}` },
  };
}

function describe(notice: Notice): Omit<Summary, 'link'> & { label: string; page: string[] } {
  const { space } = notice;
  if (notice.event === 'Ping') {
    return {
      title: 'A test from Grainyard',
      paragraphs: [`${notice.actor} sent this to test the notifications of the space ${space}.`],
      label: 'Open the space',
      page: [],
    };
  }
  if (notice.event === 'AgentDisconnected') {
    const { name, lastSeenAt } = notice.agent;
    return {
      title: `The agent "${name}" is gone`,
      paragraphs: [
        `It was last seen at ${showTime(lastSeenAt)}. Its runs in the space ${space} wait until it is back.`,
      ],
      label: 'See the agents',
      page: ['agents'],
    };
  }
  const { event, environment, drift, endsAt, details = [] } = notice;
  const noun = environment.isRun ? 'workflow run' : 'environment';
  const leftOut = details.length - MOST_DETAILS;
  return {
    title: `The ${noun} "${environment.name}" ${PREDICATES[event]}`,
    paragraphs: [
      `Space: ${space}\nBlueprint: ${environment.blueprintName}\nOwner: ${environment.ownerEmail}`,
      ...(drift ? [`The grain ${drift.grainPath} differs from what was deployed.`] : []),
      ...(endsAt ? [`It is due to end at ${showTime(endsAt)}. Extend it to keep it.`] : []),
      ...details.slice(0, MOST_DETAILS).map(showDetail),
      ...(leftOut > 0 ? [`And ${String(leftOut)} more.`] : []),
    ],
    label: event === 'EnvironmentAwaitingApproval' ? 'Approve or deny' : `Open the ${noun}`,
    page: ['environments', environment.id],
  };
}

function showDetail({ grainPath, approval, message }: Detail): string {
  const about = [grainPath && `Grain ${grainPath}`, approval && `Approval "${approval}"`];
  return [about.filter(Boolean).join(', '), message].filter(Boolean).join(': ');
}

function showTime(time: string): string {
  return `${time.slice(0, 16).replace('T', ' ')} UTC`;
}

/** Drops the characters that would hide or reorder the text around them. */
function tidy(text: string): string {
  const shown = text.replace(/\r\n?|[\u2028\u2029]/g, '\n').replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, ' ');
  return shown.length > LONGEST_TEXT ? `${shown.slice(0, LONGEST_TEXT).toWellFormed()}…` : shown;
}
