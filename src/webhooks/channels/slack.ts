import type { Summary } from './summary.ts';

/** The body for an incoming webhook. Only the link is `mrkdwn`, so users' text mentions nobody and formats nothing. */
export function formatForSlack({ title, paragraphs, link }: Summary): object {
  const texts = [
    ...[title, ...paragraphs].map((text) => ({ type: 'plain_text', text: escape(text), emoji: false })),
    ...(link ? [{ type: 'mrkdwn', text: `<${link.url}|${link.label}>`, verbatim: true }] : []),
  ];
  return {
    // Beside blocks, this shows only in a device's notification.
    text: escape(title),
    mrkdwn: false,
    unfurl_links: false,
    blocks: texts.map((text) => ({ type: 'section', text })),
  };
}

/** Slack decodes these three entities and no others. */
function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
