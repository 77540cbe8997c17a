// Every page's script: it keeps the page current, and sends what is pressed or typed.

import { setUpComposer } from "./composer.js";
import { keepCurrent, reconnect } from "./live.js";
import { say, send, whileBusy } from "./requests.js";

const threadAt = (element) => element.closest("[data-thread]").dataset.thread;

/** Its `data-command`, and then the values of its form's `arg` fields. */
async function runCommand(button) {
  const { form } = button;
  if (form && !form.reportValidity()) return;
  const args = form ? new FormData(form).getAll("arg") : [];
  const text = [button.dataset.command, ...args].join(" ");
  if (await say({ thread: threadAt(button), text })) {
    form?.reset();
    form?.closest("details")?.removeAttribute("open");
  }
}

const clicks = {
  tap: (button) => send("tap", { token: button.dataset.tap }),
  press: (button) => send("press", { ...JSON.parse(button.dataset.press), thread: threadAt(button) }),
  command: runCommand,
  dismiss: (button) => button.closest(".reply").toggleAttribute("hidden", true),
  skip: () => document.getElementById("main").focus(),
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const kind = Object.keys(clicks).find((name) => button && name in button.dataset);
  if (!kind) return;
  event.preventDefault();
  // By a double click's second half, the agent's next request may be under the pointer.
  if (event.detail < 2 || !button.closest(".request, [data-key]")) whileBusy(button, () => clicks[kind](button));
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("filter" in form.dataset) event.preventDefault();
  if ("say" in form.dataset) {
    event.preventDefault();
    const { thread, repliesTo } = form.dataset;
    whileBusy(form, async () => {
      if (await say({ thread, text: form.elements.text.value, replies_to: repliesTo || null })) form.reset();
    });
  }
});

let filtering;
document.addEventListener("input", ({ target }) => {
  if ("selectAll" in target.dataset) {
    for (const box of target.form.elements) if (box.type === "checkbox") box.checked = target.checked;
  } else if (target.form && "filter" in target.form.dataset) {
    clearTimeout(filtering);
    filtering = setTimeout(() => {
      const query = new URLSearchParams(new FormData(target.form));
      history.replaceState(null, "", `${location.pathname}?${query}`);
      reconnect();
    }, 120);
  }
});

localStorage.root = new URL(document.baseURI).pathname; // for way_back.js
keepCurrent(document.getElementById("composer") ? setUpComposer() : (change) => change());
