// Puts new versions of a page's parts in place, and keeps what the person has done to the old ones:
// the focus, typed text, ticked boxes, and what is unfolded.

const parts = new Map([...document.querySelectorAll("[data-part]")].map((one) => [one.dataset.part, one]));
const regions = new Map(); // each begins at a comment
for (const comments = document.createTreeWalker(document.body, NodeFilter.SHOW_COMMENT); comments.nextNode(); ) {
  regions.set(comments.currentNode.data.replace("region ", ""), comments.currentNode);
}

// What a control acts on. With another, it is another control, and a click under way must miss it.
const IDENTITY = ["data-key", "data-tap", "data-press", "data-command", "data-replies-to"];

function isSame(old, next) {
  if (old.nodeName !== next.nodeName) return false;
  return !old.attributes || IDENTITY.every((name) => old.getAttribute(name) === next.getAttribute(name));
}

function isThePersons(old, next, name) {
  const isDismissed = name === "hidden" && old.dataset.version && old.dataset.version === next.dataset.version;
  return isDismissed || name === "open" || name === "aria-busy";
}

/** Returns whichever of the two is in the page afterwards. */
function morph(old, next) {
  if (!isSame(old, next)) {
    old.replaceWith(next);
    return next;
  }
  if (old.isEqualNode(next)) return old;
  if (!old.attributes) {
    old.data = next.data;
    return old;
  }
  const names = new Set([...old.getAttributeNames(), ...next.getAttributeNames()]);
  for (const name of [...names].filter((one) => !isThePersons(old, next, one))) {
    if (next.hasAttribute(name)) old.setAttribute(name, next.getAttribute(name));
    else old.removeAttribute(name);
  }
  morphChildren(old, next);
  return old;
}

/** A form or a control is looked for among its siblings, since others may come and go before it. */
function morphChildren(old, next) {
  let place = old.firstChild;
  for (const child of [...next.childNodes]) {
    let match = place;
    while (child.attributes && match && !isSame(match, child)) match = match.nextSibling;
    if (match && isSame(match, child)) {
      while (place !== match) place = removed(place);
      place = morph(match, child).nextSibling;
    } else {
      old.insertBefore(child, place);
    }
  }
  while (place) place = removed(place);
}

function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

function arrange(start, ids) {
  const wanted = ids.map((id) => parts.get(id));
  const present = [];
  for (let one = start.nextSibling; one?.dataset?.part; one = one.nextSibling) present.push(one);
  const kept = new Set(wanted);
  for (const one of present) if (!kept.has(one)) one.remove();
  let last = start;
  for (const one of wanted) {
    if (last.nextSibling !== one) last.after(one);
    last = one;
  }
}

export function apply(change) {
  const focused = document.activeElement;
  if (document.title !== change.title) document.title = change.title;
  for (const [id, html] of Object.entries(change.parts)) {
    parts.set(id, parts.has(id) ? morph(parts.get(id), parse(html)) : parse(html));
  }
  for (const [name, ids] of Object.entries(change.regions)) arrange(regions.get(name), ids);
  for (const [id, part] of parts) if (!part.isConnected) parts.delete(id);
  if (document.activeElement !== focused) {
    const places = [".reply:not([hidden]):has([data-tap])", "#scroller", "#main"];
    const fallback = places.map((one) => document.querySelector(one)).find(Boolean);
    (focused.isConnected ? focused : fallback).focus({ preventScroll: true });
  }
}
