// Asking the server. Every failure becomes an Error whose message can be shown as it is.

export const LOST =
  "Scenewatch does not answer. If its run has ended, open the results with: scenewatch serve";

export async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(LOST);
  });
  if (response.ok) return response;
  if (response.status === 401 && location.pathname !== "/login") location.replace(`/login${location.hash}`);
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${response.status}.`), {
    status: response.status,
  });
}

export const get = async (url, signal) => (await ask(url, { signal })).json();

export async function send(method, url, body) {
  const headers = { "content-type": "application/json" };
  const response = await ask(url, { method, headers, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

export const sourceUrl = (name, rest = "") => `/api/sources/${encodeURIComponent(name)}${rest}`;

export const fileUrl = (path) => `/files/${path.split("/").map(encodeURIComponent).join("/")}`;

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Run `task` again and again while the tab is visible, until `signal` aborts. A failure waits a little. */
export async function repeat(task, everyMs, signal) {
  while (!signal.aborted) {
    if (document.hidden) await pause(200);
    else
      await task().then(
        () => pause(everyMs),
        () => pause(2000),
      );
  }
}
