/** Says, in the tab's title and by notification, when an agent needs an answer or has finished. */

import { computed, effect, signal } from "@preact/signals";
import type { Session } from "../api/types";
import { go, route } from "./route";
import { isBusy, sessions } from "./sessions";
import { stored } from "./stored";

export const notifying = stored("notifications", false);

/** Sessions whose turn ended while the user looked elsewhere. */
export const unseen = signal<ReadonlySet<string>>(new Set());

const attentive = signal(document.hasFocus());
const watched = computed(() => (attentive.value ? route.value.session : undefined));

function notify({ session_id, name }: Session, body: string): void {
  if (!notifying.peek() || globalThis.Notification?.permission !== "granted") return;
  try {
    // The tag makes one notification of those from several tabs.
    const notification = new Notification(name, { body, tag: session_id });
    notification.onclick = () => {
      focus();
      go({ session: session_id });
      notification.close();
    };
  } catch {
    // Phones allow notifications only from a service worker.
  }
}

function noticeChange(before: Session, session: Session): void {
  if (before.state === session.state || watched.peek() === session.session_id) return;
  if (session.state === "waiting") notify(session, "Needs your answer");
  else if (isBusy(before) && (session.state === "idle" || session.state === "failed")) {
    unseen.value = new Set(unseen.peek()).add(session.session_id);
    notify(session, session.state === "idle" ? "Finished" : "Failed");
  }
}

function title(): string {
  const all = [...sessions.value.values()];
  const waiting = all.filter(({ state }) => state === "waiting").length;
  const finished = all.filter((one) => unseen.value.has(one.session_id) && !isBusy(one)).length;
  const news = waiting ? `(${waiting}) Needs you` : finished ? `(${finished}) Finished` : "";
  const name = sessions.value.get(route.value.session ?? "")?.name;
  return [news, name, "Oysterun"].filter(Boolean).join(" · ");
}

export function watchForNews(): void {
  for (const type of ["focus", "blur", "visibilitychange"]) {
    addEventListener(type, () => {
      attentive.value = document.hasFocus() && !document.hidden;
    });
  }
  let previous = sessions.peek();
  sessions.subscribe((current) => {
    for (const [id, session] of current) noticeChange(previous.get(id) ?? session, session);
    previous = current;
  });
  watched.subscribe((id) => {
    unseen.value = new Set([...unseen.peek()].filter((other) => other !== id));
  });
  effect(() => {
    document.title = title();
  });
}
