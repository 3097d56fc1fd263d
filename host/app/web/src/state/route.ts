import { signal } from "@preact/signals";

/** Where the app is. All but the terminal's path lives in the fragment, which no server sees. */
export interface Route {
  view?: string;
  session?: string;
  trace?: string;
  login?: string;
  code?: string;
}

function read(): Route {
  const fields: Route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  return location.pathname.startsWith("/app/terminal") ? { ...fields, view: "terminal" } : fields;
}

export const route = signal(read());

export function href(to: Route): string {
  const fields = new URLSearchParams(Object.entries(to).filter(([, value]) => value));
  const terminal = to.view === "terminal";
  if (terminal) fields.delete("view");
  return `${terminal ? "/app/terminal" : "/app"}${fields.size ? `#${fields}` : ""}`;
}

export function go(to: Route, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", href(to));
  route.value = read();
}

addEventListener("popstate", () => {
  route.value = read();
});
