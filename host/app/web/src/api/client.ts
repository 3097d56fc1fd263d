import { stored } from "../state/stored";
import type { ErrorBody } from "./types";

export interface Credential {
  token: string;
  credential_id: string;
}

/** This browser's own credential. Without one, the app shows how to get in. */
export const credential = stored<Credential | null>("credential", null);

export const UNREACHABLE = "unreachable";

class ApiError extends Error {
  constructor(readonly body: ErrorBody) {
    super(body.message);
  }
}

export function errorBody(error: unknown): ErrorBody {
  if (error instanceof ApiError) return error.body;
  return { code: "app_error", message: error instanceof Error ? error.message : String(error) };
}

/** An error's cause and next step, for a place that has room for one paragraph. */
export function explain(error: unknown): string {
  const { message, provider_message, hint } = errorBody(error);
  return [message, provider_message && `“${provider_message}”`, hint].filter(Boolean).join(" ");
}

/** Forgets a refused token, unless a new login has replaced it meanwhile. */
export function refuse(token: string | undefined): void {
  if (credential.peek()?.token === token) credential.value = null;
}

async function request<T>(path: string, init: RequestInit): Promise<T> {
  const token = credential.peek()?.token;
  const headers = new Headers(init.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...init, headers }).catch(() => null);
  const body = await response?.json().catch(() => null);
  if (response?.ok && body) return body;
  if (!body?.error) {
    throw new ApiError({
      code: UNREACHABLE,
      message: `The host did not answer${response ? ` (HTTP ${response.status})` : ""}.`,
      hint: "Check the connection, and that `oysterun serve` is running.",
    });
  }
  // A stale login link says nothing about the credential that this browser already has.
  if (response?.status === 401 && path !== "/auth/exchange") refuse(token);
  throw new ApiError(body.error);
}

export function get<T>(
  path: string,
  query: Record<string, string | number | undefined> = {},
): Promise<T> {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) fields.set(name, String(value));
  }
  return request(fields.size ? `${path}?${fields}` : path, { cache: "no-store" });
}

export function post<T>(path: string, body: object): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  // Half of a surrogate pair, as a cut paste leaves, is not text that the host can store.
  const json = JSON.stringify(body, (_, value) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value,
  );
  return request(path, { method: "POST", headers, body: json });
}

/** Not `crypto.randomUUID`, which a page served over plain HTTP does not have. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
