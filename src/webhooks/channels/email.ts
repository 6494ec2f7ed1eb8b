import { createTransport } from 'nodemailer';
import type { Outcome } from '../post.ts';
import type { MailServer } from './mail-server.ts';
import type { Summary } from './summary.ts';

const SEND_SECONDS = 20;
const ACCEPTED = 250;

interface Email {
  /** A repeated attempt has the same, so that a mailbox can drop the copy. */
  id: string;
  to: string;
  summary: Summary;
}

/** Sends one message as plain text, to one recipient. */
export async function sendEmail(
  { from, ...connection }: MailServer,
  { id, to, summary }: Email,
  stop: AbortSignal,
): Promise<Outcome> {
  const late = AbortSignal.timeout(SEND_SECONDS * 1000);
  try {
    await createTransport(connection).sendMail({
      from: { name: 'Grainyard', address: from },
      to: { name: '', address: to },
      subject: summary.title,
      text: formatBody(summary),
      messageId: `<${id}${from.slice(from.lastIndexOf('@'))}>`,
      headers: { 'Auto-Submitted': 'auto-generated' },
      signal: AbortSignal.any([stop, late]),
    });
    return { status: ACCEPTED, error: null };
  } catch (error) {
    if (late.aborted) return { status: null, error: `No answer came in ${String(SEND_SECONDS)} seconds.` };
    if (stop.aborted) return { status: null, error: 'The server stopped before an answer came.' };
    return explain(error as SmtpError);
  }
}

/** Users' text is indented, so that none of it can pass for the line with the link. */
function formatBody({ title, paragraphs, link }: Summary): string {
  const indented = paragraphs.map((paragraph) => paragraph.replace(/^/gm, '  '));
  return `${[title, ...indented, ...(link ? [`${link.label}: ${link.url}`] : [])].join('\n\n')}\n`;
}

type SmtpError = Error & { code?: string; command?: string; responseCode?: number };

/** The words of a reply are left out, since they may repeat the login and a space's admins read this. */
function explain({ code, command, responseCode: status, message }: SmtpError): Outcome {
  if (status === undefined)
    return { status: null, error: `The mail server could not be reached: ${message}` };
  if (code === 'EAUTH') return { status, error: 'The mail server refused the login in GRAINYARD_SMTP_URL.' };
  if (code === 'ETLS')
    return {
      status,
      error:
        'The mail server offers no STARTTLS. To send unencrypted, add ?starttls=false to GRAINYARD_SMTP_URL.',
    };
  return {
    status,
    error: `The mail server answered ${String(status)} to ${command ?? 'the message'}.`,
    isFinal: command === 'RCPT TO' && status >= 550,
  };
}
