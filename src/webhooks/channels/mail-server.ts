/** But for `from`, these are nodemailer's options. */
export interface MailServer {
  from: string;
  host: string;
  port: number;
  secure: boolean;
  requireTLS: boolean;
  ignoreTLS: boolean;
  auth?: { user: string; pass: string };
}

export type SmtpConnection = Omit<MailServer, 'from'>;

const SMTP_URL = /^smtps?:\/\/[^/?#]+\/?(\?starttls=(true|false))?$/;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;

/** Undefined if it is no such URL. Mail that leaves the machine is encrypted, unless the URL says otherwise. */
export function parseSmtpUrl(text: string): SmtpConnection | undefined {
  if (!SMTP_URL.test(text) || !URL.canParse(text)) return undefined;
  const { protocol, hostname, port, username, password, searchParams } = new URL(text);
  const host = hostname.replace(/^\[|\]$/g, '');
  const secure = protocol === 'smtps:';
  const starttls = searchParams.get('starttls');
  const requireTLS = starttls === null ? !LOOPBACK.test(host) : starttls === 'true';
  try {
    return {
      ...{ host, secure, requireTLS, ignoreTLS: !requireTLS },
      port: Number(port || (secure ? 465 : 587)),
      auth: username ? { user: decodeURIComponent(username), pass: decodeURIComponent(password) } : undefined,
    };
  } catch {
    return undefined;
  }
}

/** One bare address. A mail library would read a comma, a bracket or a quote as the syntax of a list. */
export function isMailbox(text: string): boolean {
  return (
    text.length <= 254 && /^[\p{L}\p{N}.!#$%&'*+/=?^_`{|}~-]+@[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)*$/u.test(text)
  );
}
