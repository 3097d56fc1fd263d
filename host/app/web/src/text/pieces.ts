const ENOUGH = 2000;
const TOO_LONG = 8000;
const FENCE = /^\s*(?:(?:[-+*]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const CONTINUES_A_BLOCK = /^(\s|[-+*] |\d+[.)] |$)/;

/**
 * Cuts Markdown into pieces that can be rendered apart. More lines never move an earlier cut, so
 * a streaming answer costs only its last piece, however long it grows.
 */
export function pieces(text: string): string[] {
  const found: string[] = [];
  let start = 0;
  let fence = "";
  let afterBlank = false;
  const cut = (at: number) => {
    found.push(text.slice(start, at));
    start = at;
  };
  for (let at = 0, end = 0; at < text.length; at = end + 1) {
    end = text.indexOf("\n", at);
    if (end < 0) end = text.length;
    const line = text.slice(at, Math.min(end, at + 200));
    const [, marker, rest] = FENCE.exec(line) ?? [];
    if (fence) {
      if (marker?.startsWith(fence) && !rest?.trim()) fence = "";
    } else {
      const between = afterBlank && !CONTINUES_A_BLOCK.test(line);
      const inTable = line.startsWith("|");
      if (at - start > (between ? ENOUGH : inTable ? 10 * TOO_LONG : TOO_LONG)) cut(at);
      fence = marker ?? "";
      // One endless line is cut at a space, or failing that anywhere but inside a character.
      while (!fence && end - Math.max(start, at) > TOO_LONG) {
        const from = Math.max(start, at);
        const stretch = text.slice(from, from + TOO_LONG).replace(/[\ud800-\udbff]$/, "");
        cut(from + (stretch.lastIndexOf(" ") + 1 || stretch.length));
      }
    }
    afterBlank = !line.trim();
  }
  cut(text.length);
  return found;
}
