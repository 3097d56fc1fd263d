/** The setup form and the start that it asks for. Both outlive a visit to another screen. */

import { signal } from "@preact/signals";
import { errorBody, post, randomId, UNREACHABLE } from "../api/client";
import type { Conversation, ErrorBody, Session } from "../api/types";
import { go, route } from "../state/route";
import { learn } from "../state/sessions";
import { load, save } from "../state/stored";
import { attempt } from "../state/toast";

/** An empty value leaves the choice to the host. */
const BLANK = { provider: "", cwd: "", model: "", effort: "", mode: "", name: "" };

type Form = typeof BLANK & { trust?: boolean; conversation?: Conversation | undefined };

interface Start {
  request_id: string;
  status: "running" | "cancelling" | "cancelled" | "failed";
  error?: ErrorBody;
}

export const form = signal<Form>({ ...BLANK, ...load("setup", {}) });
export const current = signal<Start | null>(null);

let lastAsked = "";

export function edit(change: Partial<Form>): void {
  // Trust is given to one folder, and a conversation belongs to one agent and folder.
  const reset = {
    ...("cwd" in change && { trust: false, conversation: undefined }),
    ...("provider" in change && { model: "", effort: "", conversation: undefined }),
  };
  form.value = { ...form.value, ...reset, ...change };
  save("setup", form.value);
}

export async function start(choices: Partial<Form>): Promise<void> {
  const { conversation, ...fields } = { ...form.value, ...choices };
  const given = Object.entries({ ...fields, import_id: conversation?.conversation_id })
    .map(([name, value]) => [name, typeof value === "string" ? value.trim() : value])
    .filter(([, value]) => value);
  // If the reply was lost, the session may exist. The same id then finds it.
  const asked = JSON.stringify(given);
  const lost = current.value?.error?.code === UNREACHABLE && asked === lastAsked;
  const request_id = (lost && current.value?.request_id) || randomId();
  const origin = route.value;
  lastAsked = asked;
  current.value = { request_id, status: "running" };
  try {
    const session = await post<Session>("/session/start", {
      ...Object.fromEntries(given),
      request_id,
    });
    learn([session]);
    current.value = null;
    // Full access is chosen for each session, never inherited from the last.
    const mode = fields.mode === "full_access" ? "" : form.value.mode;
    edit({ name: "", trust: false, conversation: undefined, mode });
    if (route.value === origin) go({ session: session.session_id });
  } catch (thrown) {
    const error = errorBody(thrown);
    const cancelled = current.value?.status === "cancelling" && error.code === "conflict";
    current.value = cancelled
      ? { request_id, status: "cancelled" }
      : { request_id, status: "failed", error };
  }
}

export async function cancel(): Promise<void> {
  if (!current.value) return;
  const { request_id } = current.value;
  current.value = { request_id, status: "cancelling" };
  await attempt(post("/session/cancel", { request_id }));
}
