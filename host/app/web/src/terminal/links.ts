/** Finds links on the screen, whole even where they run over several rows. */

import type { IBufferRange, Terminal } from "@xterm/xterm";

export interface FoundLink {
  text: string;
  range: IBufferRange;
}

const LINK = /https?:\/\/[^\s"'<>`\u2500-\u257f]*[^\s"'<>`.,;:!?)\]\u2500-\u257f]/g;
const MAX_ROWS = 100;

/** A row with one character for each cell, so that an index in it is a column. */
function cells(terminal: Terminal, y: number): string {
  const line = terminal.buffer.active.getLine(y);
  let text = "";
  for (let x = 0; line && x < terminal.cols; x++) {
    const characters = line.getCell(x)?.getChars();
    text += characters?.length === 1 ? characters : " ";
  }
  return text;
}

/**
 * Whether row `y` goes on from the one above. The terminal knows of its own wrapping, but a
 * full-screen program breaks lines itself: then the row above is full, and this one is one word.
 */
function continues(terminal: Terminal, y: number): boolean {
  if (terminal.buffer.active.getLine(y)?.isWrapped) return true;
  return (
    y > 0 && /\S$/.test(cells(terminal, y - 1)) && /^(?!https?:)\S+\s*$/.test(cells(terminal, y))
  );
}

/** The links of the line that row `y` is part of. */
export function linksAt(terminal: Terminal, y: number): FoundLink[] {
  let top = y;
  while (y - top < MAX_ROWS && continues(terminal, top)) top--;
  let text = cells(terminal, top);
  for (let row = top + 1; row - y < MAX_ROWS && continues(terminal, row); row++) {
    text += cells(terminal, row);
  }
  const { cols } = terminal;
  const place = (index: number) => ({
    x: (index % cols) + 1,
    y: top + Math.floor(index / cols) + 1,
  });
  return [...text.matchAll(LINK)].map(({ 0: link, index }) => ({
    text: link,
    range: { start: place(index), end: place(index + link.length - 1) },
  }));
}

/** The lowest link on the screen, if there is one. */
export function lastLink(terminal: Terminal): string | undefined {
  const { baseY } = terminal.buffer.active;
  const bottom = baseY + terminal.rows - 1;
  for (let y = bottom; y >= baseY; y--) {
    if (y > baseY && continues(terminal, y)) continue;
    const link = linksAt(terminal, y).at(-1);
    if (link) return link.text;
  }
}
