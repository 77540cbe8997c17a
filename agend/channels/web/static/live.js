// Listens to the page's own address for what has changed. See live.py.

import { apply } from "./parts.js";

const RETRY_MS = 1000;
const SILENCE_MS = 10_000; // the fleet speaks every two seconds
let source, timer, around;
let mayListenUnseen = false;
let failures = 0; // since the last event

function showState(state, words) {
  for (const line of document.querySelectorAll("#connection p")) {
    line.hidden = line.dataset.state !== state;
    if (words && !line.hidden) line.textContent = words;
  }
  document.body.dataset.connection = state;
}

function disconnect() {
  clearTimeout(timer);
  source?.close();
  source = null;
}

/** An event stream does not say why it failed, so the page is asked for once more. */
async function recover() {
  disconnect();
  try {
    const headers = { Accept: "application/json" };
    const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(SILENCE_MS) });
    const { error, locale } = await response.json();
    if (error) showState("refused", error);
    else if (locale && locale !== document.documentElement.lang) location.reload();
    else if (++failures > 1) showState("lost");
  } catch {
    showState("lost");
  }
  if (!source) timer = setTimeout(reconnect, RETRY_MS);
}

export function reconnect() {
  disconnect();
  if (document.hidden && !mayListenUnseen) return;
  const address = new URL(location);
  address.searchParams.set("tray", document.body.dataset.tray);
  source = new EventSource(address);
  timer = setTimeout(recover, SILENCE_MS);
  source.onerror = recover;
  source.onmessage = ({ data }) => {
    failures = 0;
    clearTimeout(timer);
    timer = setTimeout(recover, SILENCE_MS);
    around(() => {
      showState("live");
      apply(JSON.parse(data));
    });
  };
}

/** `wrapper` is given each change to make. */
export function keepCurrent(wrapper) {
  around = wrapper;
  // A browser has six connections for a host. Of the hidden tabs one listens, for its title's count.
  document.addEventListener("visibilitychange", reconnect);
  navigator.locks?.request("unseen", () => {
    mayListenUnseen = true;
    if (document.hidden) reconnect();
    return new Promise(() => {});
  });
  addEventListener("pagehide", disconnect);
  addEventListener("pageshow", ({ persisted }) => persisted && reconnect());
  reconnect();
  setTimeout(() => document.body.dataset.connection ?? showState("loading"), RETRY_MS);
}
