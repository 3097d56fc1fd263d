import { signal } from "@preact/signals";
import { errorBody, post } from "../api/client";
import type { ErrorBody } from "../api/types";
import { stages } from "./sessions";

/** By session: a restart that this tab asked for and that is under way, or why it failed. */
export const restarts = signal<Record<string, "running" | ErrorBody | undefined>>({});

export function setRestart(id: string, status?: "running" | ErrorBody): void {
  restarts.value = { ...restarts.peek(), [id]: status };
}

export async function restart(session_id: string, fresh = false): Promise<void> {
  stages.value = stages.peek().filter((stage) => stage.session_id !== session_id);
  setRestart(session_id, "running");
  try {
    await post("/session/restart", { session_id, fresh });
    setRestart(session_id);
  } catch (error) {
    setRestart(session_id, errorBody(error));
  }
}
