// Makes elements from the server's trees. A string only ever becomes a text node.

import { formatDate } from "./dates.js";

export function build(node) {
  if (typeof node === "string") return document.createTextNode(node);
  const [tag, { dataset, ...properties }, ...children] = node;
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  if (tag === "time") element.append(formatDate(dataset.seconds, dataset.format));
  // With the token, such a link also works in a new tab.
  if (element.matches("a.inside")) element.hash = location.hash;
  element.append(...children.map(build));
  return element;
}

const el = (tag, className, ...children) => [tag, { className }, ...children];
const drawnFrom = new WeakMap();

/** Whether `data` differs from what the element was last drawn from. */
export function changed(element, data) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return false;
  drawnFrom.set(element, key);
  return true;
}

const anchors = new WeakMap();

/** The list's next drawing scrolls to the message with this ts and marks it, or with none goes to the end. */
export function anchor(list, ts = "") {
  anchors.set(list, ts);
}

/** Redraws only the messages that changed, so that a click or a selection in the others survives. */
export function drawMessages(list, messages, fileUrl) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 80;
  const wanted = anchors.get(list);
  anchors.delete(list);
  const follow = () => {
    const linked = [...list.children].find((element) => element.dataset.ts === wanted);
    if (linked) linked.scrollIntoView({ block: "start" });
    else if (atEnd || wanted === "") list.scrollTo(0, list.scrollHeight);
  };
  const old = new Map([...list.children].map((element) => [element.dataset.ts, element]));
  messages.forEach((message, at) => {
    const element = old.get(message.ts) ?? document.createElement("article");
    old.delete(message.ts);
    if (changed(element, message)) {
      fill(element, message);
      for (const file of message.files) attach(element.querySelector(".files"), file, fileUrl).then(follow, () => {});
    }
    if (wanted !== undefined) element.classList.toggle("linked", message.ts === wanted);
    if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
  });
  old.forEach((element) => element.remove());
  follow();
}

function fill(element, message) {
  const time = new Date(message.ts * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const byline = [el("b", "", message.name), el("span", "app", message.bot ? "APP" : ""), el("small", "", time)];
  if (message.private) byline.push(el("small", "", "· Only visible to you"));
  const reactions = message.reactions.map((emoji) => el("span", "reaction", `${emoji} 1`));
  const steps = message.steps.map((step) => el("div", `step ${step.status}`, step.title));
  const replies = `${message.replies} ${message.replies === 1 ? "reply" : "replies"}`;
  const link = message.replies ? [el("button", "replies", replies)] : [];
  const below = [...reactions, ...link];
  element.dataset.ts = message.ts;
  element.classList.toggle("private", message.private);
  element.classList.toggle("streaming", message.streaming);
  element.replaceChildren(
    build(el("span", `avatar ${message.user}`, message.bot ? "Ax" : message.name[0])),
    build(el("div", "content", el("div", "byline", ...byline), ...steps, ...message.body, el("div", "files"), ...below)),
  );
}

async function attach(files, file, fileUrl) {
  const link = files.appendChild(build(el("a", "file")));
  link.href = await fileUrl(file.id);
  Object.assign(link, file.image ? { target: "_blank" } : { download: file.name });
  link.append(build(file.image ? ["img", { src: link.href, alt: file.name }] : file.name));
  await link.querySelector("img")?.decode();
}
