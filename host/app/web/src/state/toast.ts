import { signal } from "@preact/signals";
import { explain } from "../api/client";

export const toast = signal<string | null>(null);

/** Waits for an action that has no place of its own to show a failure. */
export async function attempt(action: Promise<unknown>): Promise<void> {
  try {
    await action;
  } catch (error) {
    toast.value = explain(error);
  }
}
