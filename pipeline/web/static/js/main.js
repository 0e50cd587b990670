// Shows the page that the address names, and says when the server cannot be reached.

import { get, repeat } from "./api.js";
import { empty, fill, focusOn, say } from "./dom.js";
import { drawPage } from "./draw/page.js";
import { words } from "./format.js";
import { livePage } from "./live/page.js";
import { reviewPage } from "./review/page.js";

const PAGES = new Map(Object.entries({ live: livePage, draw: drawPage, review: reviewPage }));
const main = document.querySelector("main");
let leaving = new AbortController();
let failed = false;

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const name = PAGES.has(path) ? path : "live";
  document.title = `${words(name)} · Scenewatch`;
  for (const tab of document.querySelectorAll("nav a"))
    tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  document.querySelector("dialog")?.close();
  const focused = document.activeElement.dataset.key;
  if (main.contains(document.activeElement)) main.focus({ preventScroll: true });
  fill(main).className = name;
  failed = false;
  try {
    await PAGES.get(name)(main, new URLSearchParams(query), signal);
    if (focused) focusOn(main, focused);
  } catch (error) {
    if (signal.aborted) return;
    failed = !error.status;
    fill(main, empty("This page cannot be shown", error.message));
  }
}

let lost = false;

async function checkOnServer() {
  const trouble = document.querySelector("#trouble");
  try {
    const { folder, problem } = await get("/api/sources?limit=0");
    say(document.querySelector("#folder"), folder);
    say(trouble, problem && `The config was not reloaded, and the old one keeps running. ${problem}`);
    if (lost && failed) show();
    lost = false;
  } catch (error) {
    say(trouble, error.message);
    lost = true;
  }
  document.body.classList.toggle("lost", lost);
}

addEventListener("hashchange", show);
show();
repeat(checkOnServer, 3000, new AbortController().signal);
