import { useEffect, useRef, useState } from "preact/hooks";
import { words } from "./words";

export interface Status {
  /** Changes whenever the rows do. */
  version: string;
  /** How much of the first reading is done, from 0 to 1. */
  loaded: number;
  error?: string;
}

const pollMilliseconds = 400;

async function get<T>(url: string, signal: AbortSignal): Promise<T> {
  const response = await fetch(url, { signal }).catch(() => Promise.reject(new Error(words.offline)));
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function useStatus(): Status | undefined {
  const [status, setStatus] = useState<Status>();
  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      for (let last = ""; !stop.signal.aborted; await new Promise((wake) => setTimeout(wake, pollMilliseconds))) {
        if (document.hidden && last) continue;
        const next = await get<Status>("api/status", stop.signal).catch((error: Error) => ({
          version: "",
          loaded: 1,
          error: error.message,
        }));
        if (JSON.stringify(next) !== last) setStatus(next);
        last = JSON.stringify(next);
      }
    })();
    return () => stop.abort();
  }, []);
  return status;
}

export interface Answer<T> {
  /** The last good answer, which stays on the page while the next is on its way or after one failed. */
  value?: T;
  error?: string;
  stale: boolean;
}

/**
 * Asks the API, and again whenever the version changes. A new URL cancels the request under way. A new
 * version waits for it, or a log that grows faster than a query runs would never show.
 */
export function useAnswer<T>(url: string | null, version: string | undefined): Answer<T> {
  const [answer, setAnswer] = useState<{ value?: T; error?: string; url?: string; version?: string }>({});
  const running = useRef<{ url: string; stop: AbortController } | null>(null);
  useEffect(() => {
    if (running.current?.url === url) return;
    running.current?.stop.abort();
    running.current = null;
    if (url === null || !version || (answer.url === url && answer.version === version)) return;
    const stop = new AbortController();
    const finish = (outcome: { value?: T; error?: string }) => {
      if (stop.signal.aborted) return;
      running.current = null;
      setAnswer({ value: answer.value, ...outcome, url, version });
    };
    running.current = { url, stop };
    get<T>(url, stop.signal).then(
      (value) => finish({ value }),
      (error: Error) => finish({ error: error.message }),
    );
  }, [url, version, answer]);
  return { value: answer.value, error: answer.url === url ? answer.error : undefined, stale: answer.url !== url };
}
