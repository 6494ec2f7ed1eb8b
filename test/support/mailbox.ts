import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import PostalMime, { type Email } from 'postal-mime';
import { SMTPServer } from 'smtp-server';
import { parseSmtpUrl } from '../../src/webhooks/channels/mail-server.ts';
import { afterFile } from './cleanup.ts';

export const SMTP_PASSWORD = 'p@ss/canary-smtp';

/** A real SMTP server on loopback, until the file ends. It wants a login, offers no TLS and has no mailbox `nobody`. */
export async function startMailbox() {
  const mails: (Email & { envelopeTo: string[]; raw: string })[] = [];
  const state = { down: false, logins: 0 };
  const refusal = (responseCode: number) => Object.assign(new Error('refused'), { responseCode });
  const server = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onConnect: (_, done) => done(state.down ? refusal(421) : undefined),
    onAuth({ username, password }, _, done) {
      state.logins++;
      if (password === SMTP_PASSWORD) done(null, { user: username });
      else done(refusal(535));
    },
    onRcptTo: ({ address }, _, done) => done(address.startsWith('nobody@') ? refusal(550) : undefined),
    async onData(stream, { envelope }, done) {
      const raw = await text(stream);
      const envelopeTo = envelope.rcptTo.map(({ address }) => address);
      mails.push({ ...(await PostalMime.parse(raw)), envelopeTo, raw });
      done();
    },
  });
  // A client that is stopped resets its connection.
  server.on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterFile(() => new Promise<void>((resolve) => server.close(resolve)));
  const { port } = server.server.address() as AddressInfo;
  const url = `smtp://mailer:${encodeURIComponent(SMTP_PASSWORD)}@127.0.0.1:${String(port)}`;
  return {
    ...{ mails, state, url },
    mailServer: { ...parseSmtpUrl(url)!, from: 'grainyard@example.com' },
    to: (address: string) => mails.filter(({ envelopeTo }) => envelopeTo.includes(address)),
  };
}
