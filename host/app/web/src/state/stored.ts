import { type Signal, signal } from "@preact/signals";

const PREFIX = "oysterun.";

export function load<T>(key: string, otherwise: T): T {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + key) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function save(key: string, value: unknown): void {
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    // Storage is full or forbidden. The value still holds until the page closes.
  }
}

/** A signal that survives a reload and is the same in every tab. */
export function stored<T>(key: string, initial: T): Signal<T> {
  const value = signal(load(key, initial));
  value.subscribe((current) => save(key, current));
  addEventListener("storage", (event) => {
    if (event.key === PREFIX + key) value.value = load(key, initial);
  });
  return value;
}
