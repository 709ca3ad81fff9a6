// Asks the server what this person sees, a few times a second, and sends it what they do.

import { heldFile, holdFile, offerAttaching } from "./attaching.js";
import { anchor, build, changed, drawMessages } from "./draw.js";
import { readPlace, recall, remember, writePlace } from "./memory.js";
import { drawModal, modalValues, showErrors } from "./modal.js";

const POLL_MS = 200;
const TITLES = { channel: "# research", direct: "Direct message with AxonX", home: "AxonX Home" };
const COMMANDS = ["/axonx submit", "/axonx tasks"];
const $ = (id) => document.getElementById(id);
const fileUrls = new Map();
let here = readPlace();
let isCutOff = false;
let asked = 0;
let fading;

const COMPOSERS = new Map([
  [$("to-channel"), () => ""],
  [$("to-thread"), () => here.thread],
]);
const draftKey = (thread) => ["draft", here.user, here.place, thread];

async function request(path, body) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(here)}`, {
    method: body ? "POST" : "GET",
    headers: { "X-Demo-Token": location.hash.slice(1) },
    body,
  }).catch(() => Promise.reject(new Error("The demo has stopped. Start it again with axonx-bot demo.")));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function notify(words) {
  clearTimeout(fading);
  $("notice").textContent = words;
  $("notice").togglePopover(Boolean(words));
  fading = setTimeout(() => $("notice").togglePopover(false), 6000);
}

/** Gives the server's answer, or nothing if it refused. */
async function act(body, file) {
  try {
    const shared = file && (await (await request(`files/${encodeURIComponent(file.name)}`, file)).json());
    return await (await request("act", JSON.stringify({ ...body, ...shared }))).json();
  } catch (error) {
    notify(error.message);
  }
}

async function fileUrl(id) {
  if (!fileUrls.has(id)) fileUrls.set(id, URL.createObjectURL(await (await request(`files/${id}`)).blob()));
  return fileUrls.get(id);
}

async function holdSample() {
  try {
    const response = await request("sample");
    holdFile($("to-channel"), new File([await response.blob()], response.headers.get("X-File-Name")));
  } catch (error) {
    notify(error.message);
  }
}

// Drawing

async function refresh() {
  const number = ++asked;
  try {
    const view = await (await request("view")).json();
    if (number === asked) draw(view);
    if (isCutOff) notify("");
    isCutOff = false;
  } catch (error) {
    isCutOff = true;
    notify(error.message);
  }
}

function draw(view) {
  for (const button of document.querySelectorAll("nav button")) {
    button.ariaPressed = button.dataset.user === here.user || button.dataset.place === here.place;
  }
  $("title").textContent = TITLES[here.place];
  $("channel").hidden = $("writing").hidden = here.place === "home";
  $("home").hidden = here.place !== "home";
  $("pane").hidden = !view.thread.length;
  $("working").hidden = !view.working;
  $("waiting").hidden = !view.waiting || here.user === "UBOB";
  if (changed($("about"), view.understood)) drawAbout(view);
  if (changed($("home"), view.home)) $("home").replaceChildren(...view.home.map(build));
  drawUnread(view.received);
  drawModal(view.modal);
  drawMessages($("channel"), view.channel, fileUrl);
  drawMessages($("thread"), view.thread, fileUrl);
}

function drawAbout(view) {
  const [summary, more] = $("about").children;
  summary.textContent = view.understood ? "The model is a script." : "The model is the one you configured.";
  more.textContent = view.understood ? `It understands ${view.understood}.` : "Its calls are billed as usual.";
  more.append(" The bot and AxonX are real; this page stands in for Slack.");
  $("about").open = matchMedia("(min-width: 641px)").matches;
  const offer = (text) => ["button", { className: view.aboutPrices.includes(text) ? "needs-file" : "" }, text];
  $("suggestions").replaceChildren(...[...view.suggestions, ...COMMANDS].map(offer).map(build));
}

function drawUnread(received) {
  for (const [place, count] of Object.entries(received)) {
    const key = ["read", here.user, place];
    if (place === here.place) remember(key, count);
    const unread = count - Number(recall(key));
    document.querySelector(`[data-place=${place}] .unread`).textContent = unread > 0 ? unread : "";
  }
}

// Moving about

function go(change) {
  // Each person has a direct message of their own.
  const leaves = change.place || (change.user && here.place === "direct");
  writePlace({ ...here, at: "", ...(leaves && { thread: "" }), ...change });
  arrive();
}

/** Shows the place that the address names. */
function arrive(before = here) {
  here = readPlace();
  if (here.place !== before.place || here.user !== before.user) anchor($("channel"));
  if (here.thread !== before.thread || here.at) anchor($("thread"), here.at);
  if (here.thread !== before.thread) holdFile($("to-thread"));
  for (const [form, thread] of COMPOSERS) form.querySelector("textarea").value = recall(draftKey(thread()));
  if (here.place === "home") act({ do: "home" });
  refresh();
}

// Acting

/** The message takes the file of the form, if one is given, and a refusal gives it back. */
async function say(text, thread, form) {
  const { user, place } = here;
  const file = form && heldFile(form);
  if (file) holdFile(form);
  const answer = await act({ do: "say", text, thread }, file);
  if (file && !answer) holdFile(form, file);
  if (!answer || user !== here.user || place !== here.place) return answer;
  anchor($(thread && answer.thread ? "thread" : "channel"));
  if (thread && !answer.thread) notify("Slack runs no commands in a thread, so this one ran outside it.");
  if (answer.thread !== thread) go({ thread: answer.thread });
  return answer;
}

async function suggest(button) {
  const [text, form] = [button.textContent, button.matches(".needs-file") ? $("to-channel") : undefined];
  if (form && !heldFile(form)) await holdSample();
  await say((here.place === "channel" && !text.startsWith("/") ? "@AxonX " : "") + text, "", form);
}

for (const [form, thread] of COMPOSERS) {
  offerAttaching(form);
  const box = form.querySelector("textarea");
  box.addEventListener("input", () => remember(draftKey(thread()), box.value));
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [text, key] = [box.value, draftKey(thread())];
    remember(key, (box.value = ""));
    if ((!text.trim() && !heldFile(form)) || (await say(text, thread(), form))) return;
    remember(key, text);
    box.value = recall(draftKey(thread()));
  });
}

function press(button) {
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const on = button.closest("article")?.dataset.ts ?? button.closest("#home, #modal")?.id;
  if (button.dataset.action) act({ do: "click", on, ...button.dataset });
  else if (button.dataset.user || button.dataset.place) go({ ...button.dataset });
  else if (button.id === "close-thread") go({ thread: "" });
  else if (button.id === "stop") act({ do: "stop", thread: here.thread });
  else if (button.id === "modal-close") act({ do: "close" });
  else if (button.matches(".replies")) go({ thread: on });
  else if (button.id === "sample") holdSample();
  else if (button.closest("#suggestions")) suggest(button);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) return press(button);
  const link = event.target.closest("a.inside, a.closed");
  if (!link || (link.matches(".inside") && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  if (link.matches(".inside")) go(readPlace(link.search));
  else notify("That message is in a conversation that you are not in.");
});

$("modal").addEventListener("cancel", () => act({ do: "close" }));
$("modal").addEventListener("submit", async (event) => {
  event.preventDefault();
  $("modal-submit").disabled = true;
  const answer = await act({ do: "submit", values: modalValues() });
  $("modal-submit").disabled = false;
  showErrors(answer?.errors ?? {});
});

addEventListener("popstate", () => arrive());
act({ do: "timezone", name: Intl.DateTimeFormat().resolvedOptions().timeZone });
arrive({});
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await refresh();
}
