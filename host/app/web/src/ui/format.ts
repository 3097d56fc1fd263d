import type { Mode, SessionState } from "../api/types";

export const STATES: Record<SessionState, string> = {
  starting: "Starting",
  idle: "Ready",
  working: "Working",
  waiting: "Needs you",
  stopped: "Stopped",
  failed: "Failed",
};

export const MODES: Record<Mode, { label: string; meaning: string }> = {
  ask: { label: "Ask", meaning: "Asks before any change that your own rules do not allow." },
  accept_edits: { label: "Accept edits", meaning: "Edits files in the folder without asking." },
  plan: { label: "Plan", meaning: "Reads and proposes, before anything is changed." },
  full_access: { label: "Full access", meaning: "Runs anything, anywhere, without asking." },
};

export function milliseconds(ms: number): string {
  if (ms < 1) return "<1 ms";
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function span(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (!minutes) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function ago(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

export const dateTime = (time: string) => DATE.format(new Date(time));
export const compact = (count: number) => COMPACT.format(count);
export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const folderName = (path: string) => path.split("/").findLast(Boolean) ?? "/";

/** Spells out the characters that could hide or reorder part of a command. */
export function revealed(command: string): string {
  const spell = (mark: string) => `\\u{${mark.codePointAt(0)?.toString(16)}}`;
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}

const HEADLINE_LENGTH = 60;

export function headline(text: string): string {
  const line = [...(/\S.{0,200}/u.exec(text)?.[0].trim() ?? "")];
  return line.length > HEADLINE_LENGTH
    ? `${line.slice(0, HEADLINE_LENGTH).join("")}…`
    : line.join("");
}
