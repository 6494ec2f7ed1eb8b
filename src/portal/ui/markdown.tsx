import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

interface Props {
  text: string;
  /** `data:` URLs, by their address in the text. */
  images: Record<string, string>;
}

const COMPONENTS: Components = {
  // The page has its own first two levels of headings.
  h1: 'h3',
  h2: 'h4',
  h3: 'h5',
  h4: 'h6',
  h5: 'h6',
  a: ({ href, children }) => <WebLink href={href}>{children}</WebLink>,
  img: ({ src, alt = '' }) =>
    src?.startsWith('data:') ? <img src={src} alt={alt} /> : <WebLink href={src}>{alt || src}</WebLink>,
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

/** HTML stays text, only web and mail addresses become links, and nothing is loaded from another host. */
export function Markdown({ text, images }: Props): ReactNode {
  const byAddress = new Map(
    Object.entries(images).flatMap(([address, url]) => [
      [address, url],
      [encodeURI(address), url],
    ]),
  );
  return (
    <div className="markdown">
      <ReactMarkdown
        remarkPlugins={[remarkGfm]}
        components={COMPONENTS}
        urlTransform={(address, key) =>
          /^(https?:\/\/|mailto:)/i.test(address)
            ? address
            : key === 'src'
              ? byAddress.get(address)
              : undefined
        }
      >
        {text}
      </ReactMarkdown>
    </div>
  );
}

function WebLink({ href, children }: { href?: string; children: ReactNode }): ReactNode {
  if (!href) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}
