/** The one WebSocket that carries everything live, so that any number of tabs stay current. */

import { signal } from "@preact/signals";
import { Socket } from "./socket";
import type { LiveMessage } from "./types";

const SILENCE_MS = 40_000; // The host sends a heartbeat every 15 seconds.

export const connection = signal<"connecting" | "online" | "offline">("connecting");

/** Counts connections. Whatever was fetched before the latest may be stale. */
export const epoch = signal(0);

const listeners = new Set<(message: LiveMessage) => void>();
let socket: Socket | undefined;

export function listen(listener: (message: LiveMessage) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Dropped while offline: say it again at the next `hello`. */
export function tell(message: object): void {
  socket?.tell(message);
}

export function connect(): () => void {
  connection.value = "connecting";
  const opened = new Socket("/ws", {
    silenceMs: SILENCE_MS,
    onMessage(data) {
      const message: LiveMessage = JSON.parse(data as string);
      if (message.type === "hello") {
        connection.value = "online";
        epoch.value++;
      }
      for (const listener of listeners) listener(message);
    },
    onDown() {
      connection.value = "offline";
    },
  });
  socket = opened;
  return () => opened.close();
}
