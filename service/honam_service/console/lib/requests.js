// How a page asks for something. Only the answer to the latest question is ever shown as current.

import { everyItem, send } from "./api.js";
import { createStore, html, useEffect, useRef, useState } from "./preact.js";
import { session } from "./session.js";

/** One Retry is for every request that failed, since a cut in the network fails several. */
const retries = createStore({ count: 0 });
const retry = () => retries.set({ count: retries.get().count + 1 });

/**
 * Asks again whenever `path` or `options` change, after `options.pause` milliseconds. With no path it is idle.
 * The option `askAgainWith` is never sent, and does only that. `last` is the latest answer, even while it is stale.
 */
export function useRequest(ask, path, options) {
  const { revision } = session.use();
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState({});
  const question = JSON.stringify([path, options, revision, attempt]);
  useEffect(() => {
    if (!path) return;
    const superseded = new AbortController();
    const settle = (outcome) => superseded.signal.aborted || setAnswer({ question, ...outcome });
    const start = () =>
      ask(path, { ...options, signal: superseded.signal }).then(
        (data) => settle({ data }),
        (error) => settle({ error }),
      );
    const timer = setTimeout(start, options.pause ?? 0);
    return () => {
      clearTimeout(timer);
      superseded.abort();
    };
  }, [question]);
  const current = answer.question === question ? answer : null;
  useEffect(() => {
    if (current?.error) setAttempt(attempt + 1);
  }, [retries.use().count]);
  return { isLoading: Boolean(path) && !current, data: current?.data, error: current?.error, last: answer.data, retry };
}

const get = (path, options) => send("GET", path, options);
const post = (path, options) => send("POST", path, options);

export const useGet = (path, query, options) => useRequest(get, path, { query, ...options });
export const useReport = (path, query) => useGet(path, query, { isSlow: true });
export const useList = (path, query, options) => useRequest(everyItem, path, { query, ...options });
/** For a POST that changes nothing, such as a what-if or a dry run. */
export const usePost = (path, body, options) => useRequest(post, path, { body, ...options });

/** Work that a person starts. It cannot run twice at once. */
export function useAction(work) {
  const [state, setState] = useState({});
  const isRunning = useRef(false);
  // An error from before a sign-in no longer holds.
  useEffect(() => setState((last) => (last.error ? {} : last)), [session.use().revision]);
  async function run() {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isLoading: true });
    try {
      setState({ data: await work() });
    } catch (error) {
      setState({ error });
    }
    isRunning.current = false;
  }
  return { ...state, run, retry: run, reset: () => isRunning.current || setState({}) };
}

export function Failure({ request: { error, retry } }) {
  const again = error.canRetry && html`<button type="button" class="quiet" onClick=${retry}>Retry</button>`;
  return html`
    <div class="error" role="alert">
      <span>${error.message}</span>
      ${again}
    </div>
  `;
}

/** Its child is a function of the answer. While another is awaited, the last one is faded, labelled and out of use. */
export function Loaded({ request, children: draw }) {
  const last = useRef(null);
  const { isLoading, data, error } = request;
  if (!isLoading) last.current = data === undefined ? null : draw(data);
  return html`
    <div class="loaded" aria-busy=${isLoading || undefined}>
      ${isLoading && html`<p class="loading"><span>${last.current ? "Updating…" : "Loading…"}</span></p>`}
      ${error && html`<${Failure} request=${request} />`}
      <div class="stack" inert=${isLoading}>${last.current}</div>
    </div>
  `;
}
