// The box under a conversation: its text, its files, and keeping the newest message in sight.

import { MOST_SAVED_CHARS, post, say, toast, whileBusy } from "./requests.js";

const NEAR_END_PX = 80;

/** Returns a wrapper for each change to the page. */
export function setUpComposer() {
  const form = document.getElementById("composer");
  const scroller = document.getElementById("scroller");
  const list = document.getElementById("attached");
  const [box, picker, menu] = ["textarea", "[type=file]", ".menu"].map((one) => form.querySelector(one));
  const { thread } = document.body.dataset;
  const saved = `unsent/${thread}`;
  const hasKeyboard = matchMedia("(pointer: fine)").matches;
  const uploads = new Map(); // each chip's stored name, once it has one

  const toEnd = () => (scroller.scrollTop = scroller.scrollHeight);
  function keepingTheEnd(change) {
    const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
    const patches = new Set(scroller.querySelectorAll(".patch"));
    change();
    if (!wasAtEnd) return;
    toEnd();
    // A diff is read from its top.
    const patch = [...scroller.querySelectorAll(".patch")].findLast((one) => !patches.has(one));
    patch?.closest(".message").scrollIntoView({ block: "start" });
  }

  function typed() {
    keepingTheEnd(() => {
      box.style.height = "auto";
      box.style.height = `${box.scrollHeight}px`;
    });
    sessionStorage[saved] = box.value.length < MOST_SAVED_CHARS ? box.value : "";
  }

  function detach(chip) {
    uploads.delete(chip);
    chip.remove();
  }

  function attach(files) {
    for (const file of picker ? files : []) {
      if (uploads.size >= form.dataset.mostFiles) return toast(form.dataset.tooMany, true);
      if (file.size > form.dataset.mostBytes) {
        toast(`${file.name}: ${form.dataset.tooLarge}`, true);
        continue;
      }
      const chip = list.appendChild(document.createElement("li"));
      const button = chip.appendChild(document.createElement("button"));
      Object.assign(button, { type: "button", textContent: `📎 ${file.name} ✕`, title: list.dataset.remove });
      button.onclick = () => detach(chip);
      chip.ariaBusy = "true";
      const stored = post(`upload?${new URLSearchParams({ thread, name: file.name })}`, file);
      uploads.set(chip, stored);
      stored.then((reply) => (reply ? (chip.ariaBusy = null) : detach(chip)));
    }
  }

  async function submit(isSteer) {
    const words = box.value;
    const chips = [...uploads.keys()];
    const stored = await Promise.all(uploads.values());
    if (stored.includes(null) || !(words.trim() || stored.length)) return;
    const text = isSteer && words.trim() ? `/steer ${words}` : words;
    if (!(await say({ thread, text, files: stored.map((reply) => reply.file) }))) return;
    if (box.value.startsWith(words)) box.value = box.value.slice(words.length);
    chips.forEach(detach);
    typed();
    if (new URLSearchParams(location.search).has("before")) document.querySelector("[data-part=latest] a").click();
    toEnd();
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(form, () => submit(event.submitter?.name === "steer"));
    if (hasKeyboard) box.focus();
  });
  box.addEventListener("keydown", (event) => {
    // While an input method chooses a word, Enter is its own. Safari says so only by the key code.
    const isComposing = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || isComposing || !hasKeyboard) return;
    event.preventDefault();
    const { steer } = form.elements;
    form.requestSubmit((event.ctrlKey || event.metaKey) && !steer.hidden ? steer : null);
  });
  box.addEventListener("input", typed);
  box.addEventListener("paste", ({ clipboardData }) => attach(clipboardData.files));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    attach(event.dataTransfer.files);
  });
  picker?.addEventListener("change", () => {
    attach([...picker.files]);
    picker.value = "";
  });
  document.addEventListener("keydown", ({ key }) => key === "Escape" && (menu.open = false));
  document.addEventListener("click", ({ target }) => {
    const data = target.closest("button")?.dataset ?? {};
    if ("attach" in data) picker.click();
    if (data.command || data.press) toEnd(); // where its reply will be
    if (!target.closest(".menu summary")) menu.open = false;
    if (data.insert) {
      box.value = data.insert + box.value;
      box.focus();
      typed();
    }
  });

  box.value = sessionStorage[saved] ?? "";
  typed();
  toEnd();
  if (hasKeyboard) box.focus();
  return keepingTheEnd;
}
