// What a page sends, and how it tells of the result.

export const MOST_SAVED_CHARS = 200_000; // more than the fleet takes, and less than a tab can store
const TOAST_MS = 5000;
const toastBox = document.getElementById("toast");
let hiding;

export function toast(words, failed = false) {
  clearTimeout(hiding);
  Object.assign(toastBox, { textContent: words, hidden: !words, className: failed ? "failed" : "" });
  hiding = setTimeout(() => (toastBox.hidden = true), failed ? 2 * TOAST_MS : TOAST_MS);
}

const newId = () => crypto.getRandomValues(new BigUint64Array(2)).join("");

/** The reply, or null once the person has been told why there is none. */
export async function post(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body });
    const reply = await response.json();
    if (response.ok) return reply;
    toast(reply.error, true);
  } catch {
    toast(toastBox.dataset.unsent, true);
  }
  return null;
}

export async function send(address, fields) {
  const json = { ...fields, tray: document.body.dataset.tray || null };
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const reply = await post(address, JSON.stringify(json, whole));
  if (reply) toast(reply.toast);
  return reply;
}

/** Whether they were taken. Words whose reply was lost may be stored, so they keep their id. */
export async function say(fields) {
  const words = JSON.stringify(fields);
  const unanswered = JSON.parse(sessionStorage.unanswered ?? "{}");
  const id = unanswered.words === words ? unanswered.id : newId();
  if (words.length < MOST_SAVED_CHARS) sessionStorage.unanswered = JSON.stringify({ id, words });
  const reply = await send("say", { ...fields, id });
  if (reply) sessionStorage.removeItem("unanswered");
  return reply?.refused === false;
}

/** A second click meanwhile does nothing. Unlike `disabled`, it leaves the focus where it is. */
export async function whileBusy(element, act) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await act();
  } finally {
    element.ariaBusy = null;
  }
}
