import type { FileDiff } from "../api/types";

export interface Line {
  kind: "added" | "removed" | "context" | "note";
  text: string;
  /** In the new file, or for a removed line in the old one. */
  number?: number;
}

/** Numbers the lines of one file's hunks. */
export function parseHunks(diff: string): Line[] {
  let before = 1;
  let after = 1;
  const rows = diff ? diff.replace(/\n$/, "").split("\n") : [];
  return rows.map((row): Line => {
    const text = row.slice(1);
    if (row.startsWith("+")) return { kind: "added", text, number: after++ };
    if (row.startsWith("-")) return { kind: "removed", text, number: before++ };
    if (row.startsWith(" ") || !row) {
      before++;
      return { kind: "context", text, number: after++ };
    }
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(row);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    return { kind: "note", text: row };
  });
}

/** Git quotes an unusual path as a C string, with its bytes in octal. */
function unquote(path: string): string {
  if (!path.startsWith('"')) return path;
  return path
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(["\\])/g, (_, octal: string | undefined, mark: string) => {
      const bytes = octal?.match(/\d+/g)?.map((digits) => Number.parseInt(digits, 8));
      return bytes ? new TextDecoder().decode(new Uint8Array(bytes)) : mark;
    });
}

/** Splits the output of `git diff` by file. */
export function splitFiles(diff: string): FileDiff[] {
  return `\n${diff}`
    .split("\ndiff --git ")
    .slice(1)
    .map((section) => {
      const hunks = section.indexOf("\n@@");
      const [names = "", ...header] = (hunks < 0 ? section : section.slice(0, hunks)).split("\n");
      const renamed = header.find((line) => /^(rename|copy) to /.test(line));
      // Unless the file was renamed, the line holds the same path twice, spaces and all.
      const path = renamed
        ? unquote(renamed.replace(/^\w+ to /, ""))
        : unquote(names.slice((names.length + 1) / 2)).replace(/^\w\//, "");
      const notes = header.filter((line) => line && !/^(index|---|\+\+\+|similarity) /.test(line));
      return { path, diff: notes.concat(hunks < 0 ? [] : section.slice(hunks + 1)).join("\n") };
    });
}
