// Asks the server what this person sees, a few times a second, and sends it what they do.

import { build, changed, drawMessages } from "./draw.js";

const POLL_MS = 200;
const TITLES = { channel: "# research", direct: "Direct message with AxonX", home: "AxonX Home" };
const COMMANDS = ["/axonx submit", "/axonx tasks"];
const $ = (id) => document.getElementById(id);
const here = { user: "UALICE", place: "channel", thread: "" };
const fileUrls = new Map();
let isCutOff = false;
let asked = 0;
let fading;

async function request(path, body) {
  const response = await fetch(`/api/${path}?${new URLSearchParams(here)}`, {
    method: body ? "POST" : "GET",
    headers: { "X-Demo-Token": location.hash.slice(1) },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The demo has stopped. Start it again with axonx-bot demo.")));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function complain(words) {
  clearTimeout(fading);
  $("problem").textContent = words;
  $("problem").hidden = !words;
  fading = setTimeout(() => ($("problem").hidden = true), 6000);
}

/** Gives the server's answer, or nothing if it refused. */
async function act(body) {
  try {
    return await (await request("act", body)).json();
  } catch (error) {
    complain(error.message);
  }
}

async function fileUrl(id) {
  if (!fileUrls.has(id)) fileUrls.set(id, URL.createObjectURL(await (await request(`files/${id}`)).blob()));
  return fileUrls.get(id);
}

// Drawing

async function refresh() {
  const number = ++asked;
  try {
    const view = await (await request("view")).json();
    if (number === asked) draw(view);
    if (isCutOff) complain("");
    isCutOff = false;
  } catch (error) {
    isCutOff = true;
    complain(error.message);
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
  if (changed($("modal"), view.modal)) drawModal(view.modal);
  drawMessages($("channel"), view.channel, fileUrl);
  drawMessages($("thread"), view.thread, fileUrl);
}

function drawAbout(view) {
  const model = view.understood
    ? [["b", {}, "The model is a script."], ` It understands ${view.understood}.`]
    : [["b", {}, "The model is the one you configured."], " Its calls are billed as usual."];
  $("about").replaceChildren(...[...model, " The bot and AxonX are real; this page stands in for Slack."].map(build));
  $("suggestions").replaceChildren(...[...view.suggestions, ...COMMANDS].map((text) => build(["button", {}, text])));
}

function drawModal(modal) {
  $("modal-body").replaceChildren(...(modal?.body ?? []).map(build));
  if (!modal) return $("modal").close();
  $("modal-title").textContent = modal.title;
  $("modal-submit").textContent = modal.submit;
  $("modal-submit").hidden = !modal.submit;
  if (!$("modal").open) $("modal").showModal();
}

// Acting

function go(change) {
  // Each person has a direct message of their own.
  const leaves = change.place || (change.user && here.place === "direct");
  Object.assign(here, leaves ? { thread: "" } : {}, change);
  if (here.place === "home") act({ do: "home" });
  refresh();
}

async function say(text, thread) {
  const answer = await act({ do: "say", text, thread });
  if (answer?.thread) go({ thread: answer.thread });
  return answer;
}

function compose(form, thread) {
  const box = form.querySelector("textarea");
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value;
    box.value = "";
    if (text.trim() && !(await say(text, thread()))) box.value = text;
  });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const ts = button.closest("article")?.dataset.ts;
  if (button.dataset.user || button.dataset.place) go({ ...button.dataset });
  else if (button.id === "close-thread") go({ thread: "" });
  else if (button.id === "modal-close") act({ do: "close" });
  else if (button.matches(".replies")) go({ thread: ts });
  else if (ts) act({ do: "click", ts, button: button.name });
  else if (button.closest("#suggestions")) {
    const needsMention = here.place === "channel" && !COMMANDS.includes(button.textContent);
    say((needsMention ? "@AxonX " : "") + button.textContent, "");
  }
});

$("modal").addEventListener("cancel", () => act({ do: "close" }));
$("modal").addEventListener("submit", async (event) => {
  event.preventDefault();
  $("modal-submit").disabled = true;
  const answer = await act({ do: "submit", values: Object.fromEntries(new FormData(event.target)) });
  $("modal-submit").disabled = false;
  for (const control of $("modal-body").querySelectorAll("[name]")) {
    const error = answer?.errors[control.name] ?? "";
    control.parentElement.querySelector(".error").textContent = error;
    if (error) control.focus();
  }
});

compose($("to-channel"), () => "");
compose($("to-thread"), () => here.thread);

for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
