/** xterm.js, joined to a terminal on the host. Loaded when the terminal is first shown. */

import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { connection } from "../api/live";
import { Socket } from "../api/socket";
import type { ErrorBody } from "../api/types";
import { lastLink, linksAt } from "./links";

export type Status =
  | { type: "connecting" | "attached" }
  | { type: "exit"; code: number | null }
  | { type: "error"; error: ErrorBody };

type Notice = Status & { terminal_id?: string; replay?: number };

interface Options {
  /** The provider whose login command runs first. */
  login: string | undefined;
  onStatus: (status: Status) => void;
  onLink: (link: string | undefined) => void;
}

export interface Shell {
  /** Sends a key. `{}` in it stands for the prefix of the arrow keys, which programs switch. */
  press: (key: string) => void;
  paste: (text: string) => void;
  close: () => void;
}

const INPUT_CHUNK = 16_384;
const LINK_SEARCH_MS = 300;

function openLink(_: MouseEvent, link: string): void {
  if (/^https?:\/\//.test(link)) open(link, "_blank", "noopener,noreferrer");
}

function createTerminal(element: HTMLElement): Terminal {
  const { fontFamily, backgroundColor, color } = getComputedStyle(element);
  const terminal = new Terminal({
    fontFamily,
    fontSize: 13,
    lineHeight: 1.15,
    scrollback: 10_000,
    minimumContrastRatio: 4.5,
    theme: { background: backgroundColor, foreground: color },
  });
  // A program can also mark a link itself, as logins do. Ask only if it shows other words.
  terminal.options.linkHandler = {
    activate(event, link, { start }) {
      const shown = linksAt(terminal, start.y - 1).some(({ text }) => text === link);
      if (shown || confirm(`Open ${link}?`)) openLink(event, link);
    },
  };
  terminal.registerLinkProvider({
    provideLinks: (y, give) =>
      give(linksAt(terminal, y - 1).map((link) => ({ ...link, activate: openLink }))),
  });
  terminal.attachCustomKeyEventHandler(({ ctrlKey, shiftKey, code }) => {
    // Leave copying a selection, and Shift+Escape for moving the focus out, to the page.
    if (ctrlKey && code === "KeyC" && terminal.hasSelection()) return false;
    return !(shiftKey && code === "Escape");
  });
  terminal.open(element);
  // This runs after xterm's own handler, and mends a link that a program broke into lines.
  terminal.element?.addEventListener("copy", (event) => {
    const joined = terminal.getSelection().replaceAll("\n", "").trim();
    const links = linksAt(terminal, terminal.getSelectionPosition()?.start.y ?? 0);
    if (joined && links.some(({ text }) => text.includes(joined))) {
      event.clipboardData?.setData("text/plain", joined);
    }
    terminal.clearSelection(); // The next Ctrl-C interrupts again.
  });
  return terminal;
}

export function openShell(element: HTMLElement, { login, onStatus, onLink }: Options): Shell {
  // Each tab has its own terminal, and finds it again after a reload.
  const key = `oysterun.terminal.${login ?? ""}`;
  const terminal = createTerminal(element);
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  fit.fit();
  terminal.focus();

  let attachment = 0;
  // Bytes of old output that xterm has yet to parse.
  let replaying = 0;
  let linkTimer: number | undefined;
  const size = () => ({ cols: terminal.cols, rows: terminal.rows });

  function onNotice(notice: Notice) {
    if (notice.type === "attached") {
      sessionStorage.setItem(key, notice.terminal_id ?? "");
      attachment++;
      replaying = notice.replay ?? 0;
      terminal.write("\x1bc"); // A reset in line with the output, before the host replays it.
      socket.tell({ type: "resize", ...size() });
    } else {
      sessionStorage.removeItem(key);
      socket.close();
    }
    onStatus(notice);
  }

  function onOutput(bytes: Uint8Array) {
    const own = attachment;
    // The host sends more only as xterm works through it, so a flood cannot bury Ctrl-C.
    terminal.write(bytes, () => {
      if (own !== attachment) return;
      replaying -= bytes.length;
      socket.tell({ type: "ack", bytes: bytes.length });
    });
  }

  const socket = new Socket("/terminal/ws", {
    greeting: () => ({ terminal_id: sessionStorage.getItem(key), login: login ?? null, ...size() }),
    onMessage: (data) =>
      typeof data === "string" ? onNotice(JSON.parse(data)) : onOutput(new Uint8Array(data)),
    onDown: () => onStatus({ type: "connecting" }),
  });

  // This socket has no heartbeat, so it learns of a dead link from the one that has.
  const unwatch = connection.subscribe((state) => state === "offline" && socket.retry());

  terminal.onData((text) => {
    // Old output holds old queries, and the shell would take their answers for typing.
    if (replaying > 0 && text.startsWith("\x1b")) return;
    const bytes = new TextEncoder().encode(text);
    for (let at = 0; at < bytes.length; at += INPUT_CHUNK) {
      socket.send(bytes.subarray(at, at + INPUT_CHUNK));
    }
  });
  terminal.onBinary((text) => socket.send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
  terminal.onResize(() => socket.tell({ type: "resize", ...size() }));
  terminal.onWriteParsed(() => {
    clearTimeout(linkTimer);
    linkTimer = setTimeout(() => onLink(lastLink(terminal)), LINK_SEARCH_MS);
  });
  const observer = new ResizeObserver(() => fit.fit());
  observer.observe(element);

  return {
    press(pressed) {
      const arrows = terminal.modes.applicationCursorKeysMode ? "\x1bO" : "\x1b[";
      terminal.input(pressed.replace("{}", arrows));
      terminal.focus();
    },
    paste(text) {
      terminal.paste(text);
      terminal.focus();
    },
    close() {
      clearTimeout(linkTimer);
      observer.disconnect();
      unwatch();
      socket.close();
      terminal.dispose();
      // The next login must run its command again, not find this one's leftover shell.
      if (login) sessionStorage.removeItem(key);
    },
  };
}
