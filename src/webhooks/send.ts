import { createHmac } from 'node:crypto';
import { Refusal } from '../problem.ts';
import { VERSION } from '../version.ts';
import { sendEmail } from './channels/email.ts';
import type { MailServer } from './channels/mail-server.ts';
import { formatForSlack } from './channels/slack.ts';
import { summarize } from './channels/summary.ts';
import { formatForTeams } from './channels/teams.ts';
import type { Notice } from './notices.ts';
import { type Message, type Outcome, post } from './post.ts';
import type { Target } from './sealed.ts';

/** Torque's names. */
export const TARGET_TYPES = ['GenericWebhook', 'Slack', 'Teams', 'Email'] as const;

export type TargetType = (typeof TARGET_TYPES)[number];

/** What a server needs to send anything. */
export interface SendSettings {
  /** Puts a notice in a generic webhook's wire shape. */
  compose: (notice: Notice, token?: string) => Message;
  /** What links start with. Without it, messages have none. */
  portalUrl?: string;
  mailServer?: MailServer;
}

export interface Outgoing {
  type: TargetType;
  target: Target;
  /** Of an email. */
  recipient: string | null;
  eventId: string;
  notice: Notice;
  /** The private targets that may be reached. */
  allowed: string[];
}

const NO_MAIL_SERVER = {
  code: 'mail_server_missing',
  path: 'target.type',
  message: 'This server has no mail server to send email through.',
  hint: 'Start it with GRAINYARD_SMTP_URL and GRAINYARD_SMTP_FROM.',
};

/** Makes one attempt, in the form that the type of target takes. */
export async function send(
  { compose, portalUrl, mailServer }: SendSettings,
  { type, target: { url, token, secret }, recipient, eventId, notice, allowed }: Outgoing,
  stop: AbortSignal,
): Promise<Outcome> {
  if (type === 'Email') {
    if (!mailServer) return { status: null, error: `${NO_MAIL_SERVER.message} ${NO_MAIL_SERVER.hint}` };
    if (recipient === null) throw new Error('An email has no recipient.');
    return sendEmail(mailServer, { id: eventId, to: recipient, summary: summarize(notice, portalUrl) }, stop);
  }
  if (url === undefined) throw new Error(`A ${type} target has no URL.`);
  if (type === 'GenericWebhook')
    return post(new URL(url), sign(compose(notice, token), eventId, secret), allowed, stop);
  const format = type === 'Slack' ? formatForSlack : formatForTeams;
  const message = {
    headers: { 'Content-Type': 'application/json', 'User-Agent': `Grainyard/${VERSION}` },
    body: JSON.stringify(format(summarize(notice, portalUrl))),
  };
  return post(new URL(url), message, allowed, stop);
}

export function requireMailServerFor(type: TargetType, mailServer: MailServer | undefined): void {
  if (type === 'Email' && !mailServer) throw new Refusal('invalid', NO_MAIL_SERVER);
}

/** In the manner of Standard Webhooks. */
function sign({ headers, body }: Message, eventId: string, secret: string): Message {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', Buffer.from(secret, 'base64'))
    .update(`${eventId}.${timestamp}.${body}`)
    .digest('base64');
  return {
    body,
    headers: {
      ...headers,
      'webhook-id': eventId,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${signature}`,
    },
  };
}
