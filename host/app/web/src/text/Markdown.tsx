/** An agent's Markdown. Its HTML stays text, and nothing in it loads or runs. */

import { Marked, type MarkedToken, type Token } from "marked";
import { useMemo } from "preact/hooks";
import { Mark } from "../ui/Icon";
import { Code } from "./Code";
import { Html, SAFE_LINK } from "./Html";
import { pieces } from "./pieces";

const escaped = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const marked = new Marked({
  breaks: true,
  // With no tokenizer for HTML, it is ordinary text and gets escaped.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ raw }) => escaped(raw),
    checkbox: () => "",
    link({ href, raw }) {
      if (SAFE_LINK.test(href)) return false;
      // Agents link to files by path. Those lead nowhere here, but the name is worth showing.
      const [, name] = /^\[`?([^\]`]+)`?\]\(<?[./\w][^:]*(:\d+)*>?\)$/.exec(raw) ?? [];
      return name ? `<code title="${escaped(href)}">${escaped(name)}</code>` : escaped(raw);
    },
  },
});

const inline = (tokens: Token[]) => (
  <Html html={marked.Parser.parseInline(tokens, marked.defaults)} />
);
const blocks = (tokens: Token[]) => (tokens as MarkedToken[]).map(block);

function block(token: MarkedToken) {
  switch (token.type) {
    case "code":
      return <Code code={token.text} language={token.lang?.split(/\s/)[0] ?? ""} />;
    case "heading": {
      // The page's own title is the only h1.
      const Heading = (["h2", "h2", "h3"] as const)[token.depth - 1] ?? "h4";
      return <Heading>{inline(token.tokens)}</Heading>;
    }
    case "blockquote":
      return <blockquote>{blocks(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item) => (
        <li class={item.task ? "task" : undefined}>{blocks(item.tokens)}</li>
      ));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return (
        <Mark outcome={token.checked ? "good" : "idle"} label={token.checked ? "done" : "to do"} />
      );
    case "table":
      return (
        <div class="table" tabIndex={0}>
          <Html html={marked.parser([token])} />
        </div>
      );
    case "paragraph":
      return <p>{inline(token.tokens)}</p>;
    case "text":
      return inline(token.tokens ?? [token]);
    case "hr":
      return <hr />;
    default:
      return null;
  }
}

function Piece({ text }: { text: string }) {
  return useMemo(() => {
    try {
      return <>{blocks(marked.lexer(text))}</>;
    } catch {
      return <p class="plain">{text}</p>; // Thousands of nested quotes overflow the parser's stack.
    }
  }, [text]);
}

export function Markdown({ text }: { text: string }) {
  return (
    <div class="markdown">
      {pieces(text).map((piece) => (
        <Piece text={piece} />
      ))}
    </div>
  );
}
