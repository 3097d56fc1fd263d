import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { CopyButton } from "../ui/Button";
import { Html } from "./Html";

const MAX_HIGHLIGHTED = 20_000;
const LINES = /(?:[^\n]*\n?){1,100}/g;

const highlighter = signal<typeof import("./highlight") | null>(null);
let requested = false;

function useHighlighted(code: string, language: string): string | null | undefined {
  const wanted = language !== "" && code.length <= MAX_HIGHLIGHTED;
  if (wanted && !requested) {
    requested = true;
    import("./highlight").then(
      (module) => {
        highlighter.value = module;
      },
      () => {}, // The code stays plain.
    );
  }
  const loaded = wanted ? highlighter.value : null;
  return useMemo(() => loaded?.highlight(code, language), [loaded, code, language]);
}

export function Code({ code, language = "", caption = language }: Props) {
  const html = useHighlighted(code, language);
  return (
    <div class="code">
      <div class="caption">
        <span>{caption}</span>
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0}>
        <code>
          {/* In blocks, so that a growing text lays out only its last lines again. */}
          {html ? <Html html={html} /> : code.match(LINES)?.map((lines) => <span>{lines}</span>)}
        </code>
      </pre>
    </div>
  );
}

interface Props {
  code: string;
  language?: string;
  caption?: string;
}
