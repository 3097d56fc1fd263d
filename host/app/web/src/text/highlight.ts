/** Loaded with the first block of code that names a language. */

import hljs from "highlight.js/lib/common";

export function highlight(code: string, language: string): string | null {
  return hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : null;
}
