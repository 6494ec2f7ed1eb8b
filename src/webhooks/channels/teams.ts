import type { Summary } from './summary.ts';

/** An Adaptive Card, for a Teams workflow's webhook. */
export function formatForTeams({ title, paragraphs, link }: Summary): object {
  const content = {
    type: 'AdaptiveCard',
    version: '1.2',
    body: [
      literal(title, { weight: 'Bolder', size: 'Medium' }),
      ...paragraphs.map((paragraph) => literal(paragraph)),
    ],
    actions: link ? [{ type: 'Action.OpenUrl', title: link.label, url: link.url }] : [],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }],
  };
}

/** Unlike a TextBlock, a TextRun reads no Markdown. It does expand {{DATE(…)}} and {{TIME(…)}}, which a zero-width space prevents. */
function literal(text: string, style?: object): object {
  const run = { type: 'TextRun', text: text.replace(/\{\{(?=DATE|TIME)/g, '{\u200b{'), ...style };
  return { type: 'RichTextBlock', inlines: [run] };
}
