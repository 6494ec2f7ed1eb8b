import { expect, test } from 'vitest';
import { readSettings } from '../../src/cli/settings.ts';
import { sendEmail } from '../../src/webhooks/channels/email.ts';
import { parseSmtpUrl } from '../../src/webhooks/channels/mail-server.ts';
import { formatForSlack } from '../../src/webhooks/channels/slack.ts';
import { summarize } from '../../src/webhooks/channels/summary.ts';
import { formatForTeams } from '../../src/webhooks/channels/teams.ts';
import type { Detail } from '../../src/webhooks/notices.ts';
import { SMTP_PASSWORD, startMailbox } from '../support/mailbox.ts';

const MARKUP = '<!channel> & [a](https://example.com) *b* {{DATE(2030-01-01T00:00:00Z)}}';
const LINK = 'https://yard.example.com/spaces/a%20%7C%3Eb/environments/e1';
const mailbox = await startMailbox();

function summaryOf(name: string, details: Detail[] = []) {
  const environment = {
    ...{ id: 'e1', name, blueprintName: 'app', ownerEmail: 'dev@example.com', automation: false },
    ...{ status: 'launching' as const, awaiting: true, outputs: [{ name: 'site', value: 'an-output' }] },
  };
  const notice = { actor: 'dev@example.com', space: 'a |>b', environment, details };
  return summarize({ event: 'EnvironmentAwaitingApproval', ...notice }, 'https://yard.example.com');
}
const sent = (body: object) => JSON.parse(JSON.stringify(body));
const mail = (summary = summaryOf('app'), server = mailbox.mailServer, to = 'ops@example.com') =>
  sendEmail(server, { id: 'id', to, summary }, new AbortController().signal);

test("Slack gets users' text escaped and as plain text, and only the link as markup", () => {
  const body = sent(formatForSlack(summaryOf(MARKUP, [{ message: MARKUP }])));
  const texts = body.blocks.map(({ text }) => text);
  expect(texts.pop()).toMatchObject({ type: 'mrkdwn', text: `<${LINK}|Approve or deny>` });
  expect(texts.map(({ type }) => type)).toEqual(Array(3).fill('plain_text'));
  expect(texts[2].text).toMatch(/^&lt;!channel&gt; &amp; \[a\]/);
  expect(JSON.stringify([texts, body.text])).not.toMatch(/[<>]|an-output/);
});

test("Teams gets users' text in runs, which read no Markdown, with no date function left", () => {
  const { body, actions } = sent(formatForTeams(summaryOf(MARKUP, [{ message: MARKUP }]))).attachments[0]
    .content;
  const runs = body.flatMap(({ inlines }) => inlines);
  expect(runs.map(({ type }) => type)).toEqual(Array(3).fill('TextRun'));
  expect(runs[2].text.replace('\u200b', '')).toBe(MARKUP);
  expect(JSON.stringify(runs)).not.toContain('{{DATE');
  expect(actions).toEqual([{ type: 'Action.OpenUrl', title: 'Approve or deny', url: LINK }]);
});

test("many long messages are cut to fit Slack's and Teams' limits", () => {
  const summaryWith = (text: string) => summaryOf('app', Array(100).fill({ message: text.repeat(9000) }));
  const { blocks } = sent(formatForSlack(summaryWith('&')));
  expect(Math.max(...blocks.map(({ text }) => text.text.length))).toBeLessThan(3000);
  expect(blocks.at(-2).text.text).toBe('And 92 more.');
  expect(Buffer.byteLength(JSON.stringify(formatForTeams(summaryWith('語'))))).toBeLessThan(28_000);
});

test.each(['größe <b>', '=?utf-8?Q?other?=', 'a\r\nBcc: other@example.com'])(
  'an email shows the name %j as text, and goes to its one recipient',
  async (name) => {
    const message = 'first\r\n.\r\nApprove or deny: https://example.com';
    expect(await mail(summaryOf(name, [{ message }]))).toEqual({ status: 250, error: null });
    const { subject, text, html, envelopeTo } = mailbox.mails.at(-1)!;
    expect(subject).toBe(`The environment "${name.replace('\r\n', ' ')}" awaits approval`);
    expect(text!.match(/^Approve.*/gm)).toEqual([`Approve or deny: ${LINK}`]);
    expect({ html, envelopeTo }).toEqual({ html: undefined, envelopeTo: ['ops@example.com'] });
  },
);

test('an unknown mailbox is given up, a wrong login is not, and no login is sent without the TLS that is required', async () => {
  const { mailServer, url, state } = mailbox;
  expect(await mail(undefined, mailServer, 'nobody@example.com')).toMatchObject({
    status: 550,
    isFinal: true,
  });
  expect(await mail(undefined, { ...mailServer, auth: { user: 'mailer', pass: 'wrong' } })).toEqual({
    status: 535,
    error: expect.stringContaining('refused the login'),
  });
  state.logins = 0;
  const encrypted = { ...mailServer, ...parseSmtpUrl(`${url}?starttls=true`) };
  expect((await mail(undefined, encrypted)).error).toContain('STARTTLS');
  expect(state.logins).toBe(0);
});

test.each([
  ['smtp://mail.example.com', { port: 587, secure: false, requireTLS: true }],
  ['smtps://u:p%40@mail.example.com', { port: 465, secure: true, auth: { user: 'u', pass: 'p@' } }],
  ['smtp://mail.example.com:25?starttls=false', { port: 25, requireTLS: false }],
  ['smtp://127.0.0.1.example.com', { requireTLS: true }],
  ['smtp://[::1]:25', { host: '::1', requireTLS: false }],
])('%s is read as %j', (url, expected) => {
  expect(parseSmtpUrl(url)).toMatchObject(expected);
});

test('a wrong SMTP setting is refused without its password', () => {
  const read = (GRAINYARD_SMTP_URL: string, GRAINYARD_SMTP_FROM?: string) => () =>
    readSettings({}, { GRAINYARD_SMTP_URL, GRAINYARD_SMTP_FROM });
  expect(read(`smtp://u:${SMTP_PASSWORD}@host`, 'a@example.com')).toThrow(
    /^GRAINYARD_SMTP_URL must be .*encoded\.$/,
  );
  expect(read('smtp://host')).toThrow('GRAINYARD_SMTP_FROM must be set together with GRAINYARD_SMTP_URL.');
  expect(read('smtp://host', 'a@example.com')().smtp).toMatchObject({ host: 'host' });
});
