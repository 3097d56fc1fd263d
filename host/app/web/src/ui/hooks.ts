import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { errorBody, get } from "../api/client";
import { epoch } from "../api/live";
import type { ErrorBody } from "../api/types";

export interface Fetched<T> {
  data?: T | undefined;
  error?: ErrorBody;
  loading: boolean;
  reload: () => void;
}

/**
 * The reply to a GET, asked again when the query or `version` changes and after a reconnection.
 * The previous reply stays while the next one loads. A null path asks nothing.
 */
export function useFetch<T>(
  path: string | null,
  query: Parameters<typeof get>[1] = {},
  version: unknown = null,
): Fetched<T> {
  const [state, setState] = useState<Omit<Fetched<T>, "reload">>({ loading: path !== null });
  const [asked, setAsked] = useState(0);
  const reconnections = Math.max(1, epoch.value);
  useLayoutEffect(() => {
    if (path === null) return setState({ loading: false });
    let wanted = true;
    setState(({ data }) => ({ data, loading: true }));
    get<T>(path, query).then(
      (data) => wanted && setState({ data, loading: false }),
      (error) => wanted && setState({ error: errorBody(error), loading: false }),
    );
    return () => {
      wanted = false;
    };
  }, [path, JSON.stringify(query), version, asked, reconnections]);
  return { ...state, reload: () => setAsked((count) => count + 1) };
}

export function useNow(everyMs: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** `value`, once it has stopped changing. */
export function useSettled<T>(value: T, ms: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
