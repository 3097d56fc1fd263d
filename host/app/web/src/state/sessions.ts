/** Every session that the app knows of, kept current by the host's announcements. */

import { computed, signal } from "@preact/signals";
import { get, post } from "../api/client";
import { listen } from "../api/live";
import type { Session, SessionList, SessionState, Stage } from "../api/types";
import { save } from "./stored";
import { attempt } from "./toast";

const PAGE = 100;
const KEPT_STAGES = 200;

export const sessions = signal<ReadonlyMap<string, Session>>(new Map());
export const listed = signal(false);
/** The session after which the history goes on, if it does. */
export const nextPage = signal<string | undefined>(undefined);
export const stages = signal<Stage[]>([]);

/** What was announced on this connection is at least as new as any reply that is on its way. */
const announced = new Set<string>();

export const isBusy = ({ state }: Session) => state === "working" || state === "waiting";
export const isRunning = ({ state }: Session) => state !== "stopped" && state !== "failed";

const GROUPS: Record<SessionState, string> = {
  waiting: "Needs you",
  starting: "Running",
  working: "Running",
  idle: "Running",
  stopped: "Earlier",
  failed: "Earlier",
};

/** Newest first within a group, so that rows do not move about while agents work. */
export const groups = computed(() => {
  const all = [...sessions.value.values()].sort((a, b) => b.created_at.localeCompare(a.created_at));
  return [...new Set(Object.values(GROUPS))]
    .map((title) => ({ title, members: all.filter(({ state }) => GROUPS[state] === title) }))
    .filter(({ members }) => members.length);
});

function change(edit: (all: Map<string, Session>) => void): void {
  const all = new Map(sessions.peek());
  edit(all);
  sessions.value = all;
}

/** Takes in sessions that came in a reply. */
export function learn(found: Session[]): void {
  change((all) => {
    for (const session of found) {
      if (!announced.has(session.session_id)) all.set(session.session_id, session);
    }
  });
}

export async function loadPage(before?: string): Promise<void> {
  const page = (await get<SessionList>("/sessions", { limit: PAGE, before })).sessions;
  if (!before) {
    // Anything else may have been deleted while the app was offline.
    const kept = new Set([...announced, ...page.map(({ session_id }) => session_id)]);
    change((all) => {
      for (const id of all.keys()) if (!kept.has(id)) all.delete(id);
    });
  }
  learn(page);
  nextPage.value = page[PAGE - 1]?.session_id;
  listed.value = true;
}

/** Calls `POST /session/VERB`. The outcome arrives as an announcement; a failure, as a toast. */
export function act(verb: string, session_id: string, fields: object = {}): Promise<void> {
  return attempt(post(`/session/${verb}`, { session_id, ...fields }));
}

function announce(id: string, session: Session | null): void {
  announced.add(id);
  change((all) => (session ? all.set(id, session) : all.delete(id)));
}

function advance(stage: Stage): void {
  const known = stages.peek();
  const index = known.findIndex(
    ({ attempt_id, provider, name, status }) =>
      status === "running" &&
      attempt_id === stage.attempt_id &&
      provider === stage.provider &&
      name === stage.name,
  );
  stages.value = index < 0 ? [...known.slice(-KEPT_STAGES), stage] : known.with(index, stage);
}

listen((message) => {
  switch (message.type) {
    case "hello":
      announced.clear();
      for (const session of message.sessions) announce(session.session_id, session);
      void attempt(loadPage());
      break;
    case "session":
      announce(message.session.session_id, message.session);
      break;
    case "session_deleted":
      announce(message.session_id, null);
      save(`draft.${message.session_id}`, null);
      break;
    case "stage":
      advance(message);
      break;
  }
});
