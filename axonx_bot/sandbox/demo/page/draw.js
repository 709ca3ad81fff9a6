// Makes elements from the server's trees. A string only ever becomes a text node.

export function build(node) {
  if (typeof node === "string") return document.createTextNode(node);
  const [tag, properties, ...children] = node;
  const element = Object.assign(document.createElement(tag), properties);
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

/** Redraws only the messages that changed, so that a click or a selection in the others survives. */
export function drawMessages(list, messages, fileUrl) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 80;
  const follow = () => atEnd && list.scrollTo(0, list.scrollHeight);
  const old = new Map([...list.children].map((element) => [element.dataset.ts, element]));
  messages.forEach((message, at) => {
    const element = old.get(message.ts) ?? document.createElement("article");
    old.delete(message.ts);
    if (changed(element, message)) {
      fill(element, message);
      for (const file of message.files) attach(element.lastChild, file, fileUrl).then(follow, () => {});
    }
    if (list.children[at] !== element) list.insertBefore(element, list.children[at] ?? null);
  });
  old.forEach((element) => element.remove());
  follow();
}

function fill(element, message) {
  const time = new Date(message.ts * 1000).toLocaleTimeString([], { timeStyle: "short" });
  const byline = [el("b", "", message.name), el("span", "app", message.bot ? "APP" : ""), el("small", "", time)];
  if (message.private) byline.push(el("small", "", "· Only visible to you"));
  const steps = message.steps.map((step) => el("div", `step ${step.status}`, step.title));
  const replies = `${message.replies} ${message.replies === 1 ? "reply" : "replies"}`;
  const link = message.replies ? [el("button", "replies", replies)] : [];
  element.dataset.ts = message.ts;
  element.classList.toggle("private", message.private);
  element.classList.toggle("streaming", message.streaming);
  element.replaceChildren(
    build(el("span", `avatar ${message.user}`, message.bot ? "Ax" : message.name[0])),
    build(el("div", "content", el("div", "byline", ...byline), ...steps, ...message.body, ...link)),
  );
}

async function attach(content, file, fileUrl) {
  const href = await fileUrl(file.id);
  const shown = file.image ? ["img", { src: href, alt: file.name }] : file.name;
  const link = build(["a", { className: "file", href, download: file.name }, shown]);
  content.append(link);
  await link.querySelector("img")?.decode();
}
