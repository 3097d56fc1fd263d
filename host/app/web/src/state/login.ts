import { signal } from "@preact/signals";
import { type Credential, credential, errorBody, get, post } from "../api/client";
import type { ErrorBody } from "../api/types";
import { go, route } from "./route";

export const exchanging = signal(false);
export const loginError = signal<ErrorBody | null>(null);

function deviceLabel(): string {
  const first = (names: Record<string, string>) =>
    Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];
  const browser = first({ Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" });
  const system = first({
    iPhone: "iPhone",
    Android: "Android",
    Mac: "macOS",
    Windows: "Windows",
    Linux: "Linux",
  });
  return `${browser ?? "A browser"}${system ? ` on ${system}` : ""}`;
}

export async function logIn(code: string): Promise<void> {
  exchanging.value = true;
  loginError.value = null;
  try {
    // A browser that is logged in keeps its credential, or each `oysterun open` would add one.
    const known = credential.peek() && (await get("/auth/credentials").catch(() => null));
    const issued = await post<Credential>("/auth/exchange", { code, label: deviceLabel() });
    if (known) await post("/auth/revoke", { credential_id: issued.credential_id });
    else credential.value = issued;
  } catch (error) {
    if (!credential.peek()) loginError.value = errorBody(error);
  } finally {
    exchanging.value = false;
  }
}

/** Takes the code of a login link out of the address bar and the history, and spends it. */
export function watchForCodes(): void {
  route.subscribe(({ code, ...rest }) => {
    if (!code) return;
    go(rest, "replaceState");
    void logIn(code);
  });
}
