// Speaking a message, and hearing an answer. What was asked aloud is answered aloud.

const BITS_PER_SECOND = 48000;
const player = new Audio();
const format = player.canPlayType('audio/ogg; codecs="opus"') ? "ogg" : "mp3";
const awaited = (path) => `jarvis:${document.body.dataset.user}:aloud:${path}`;
const lastTurn = () => [...document.querySelectorAll(".turn")].at(-1);
let recorder = null, reading = null, dictated = false;

function tell(text, tone = "bad", output = document.querySelector("#composer output")) {
  output.textContent = text;
  output.dataset.tone = tone;
}

function show(button, state) {
  button.ariaPressed = state !== "idle";
  button.dataset.state = state;
}

async function post(path, body, type) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf, "Content-Type": type };
  const reply = await fetch(`/api/voice/${path}`, { method: "POST", headers, body }).catch(() => null);
  if (reply?.ok) return reply;
  const { error } = (await reply?.json().catch(() => null)) ?? {};
  const translated = document.getElementById("microphone")?.getAttribute(`data-error-${error?.code}`);
  throw new Error(translated ?? error?.message ?? document.body.dataset.unsent);
}

// What the microphone hears until its button is pressed again; or null, if that was given up.
async function record(button) {
  const words = button.dataset;
  if (!navigator.mediaDevices) throw new Error(words.insecure);
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
  if (!stream) throw new Error(words.refused);
  const limit = setTimeout(() => recorder.stop(), words.seconds * 1000);
  try {
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: BITS_PER_SECOND });
    recorder.start();
    show(button, "on");
    tell(words.listening, "plain");
    const { data } = await new Promise((resolve) => (recorder.ondataavailable = resolve));
    return recorder.discarded ? null : data;
  } finally {
    recorder = null;
    clearTimeout(limit);
    stream.getTracks().forEach((track) => track.stop());
  }
}

async function dictate(button) {
  hush();
  show(button, "busy");
  try {
    const recording = await record(button);
    if (!recording) return tell("");
    show(button, "busy");
    tell(button.dataset.working, "plain");
    const reply = await post(`transcriptions?conversation_id=${button.dataset.conversation}`, recording, "application/octet-stream");
    enter(button.form, (await reply.json()).text);
  } catch (error) {
    tell(error.message);
  } finally {
    show(button, "idle");
  }
}

// Words that join something typed are left for the writer to send.
function enter(form, heard) {
  const field = form.elements.message, typed = field.value.trimEnd();
  field.value = typed ? `${typed} ${heard}` : heard;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  dictated = true;
  tell("");
  typed ? field.focus() : form.requestSubmit(form.elements.send);
}

function hush() {
  player.pause();
  URL.revokeObjectURL(player.src);
  if (reading) show(reading.button, "idle");
  reading = null;
}

async function readOut(button) {
  hush();
  const mine = (reading = { button }), toast = document.getElementById("toast");
  show(button, "busy");
  try {
    const reply = await post("speech", JSON.stringify({ run_id: button.dataset.listen, format }), "application/json");
    const sound = await reply.blob();
    if (reading !== mine) return;
    player.src = URL.createObjectURL(sound);
    await player.play();
    show(button, "on");
  } catch (error) {
    if (reading !== mine) return;
    hush();
    tell(error.name === "NotAllowedError" ? button.dataset.blocked : error.message, "bad", toast);
  }
}

// The wish is kept in the tab's storage, since a first message leads to another page.
function answerAloud() {
  const before = sessionStorage.getItem(awaited(location.pathname)), turn = lastTurn();
  if (before === null || !turn || turn.id === before || "stream" in document.getElementById("main").dataset) return;
  sessionStorage.removeItem(awaited(location.pathname));
  if (!recorder) turn.querySelector("[data-listen]")?.click();
}

let turnBefore = "";

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id === "composer") turnBefore = lastTurn()?.id ?? "";
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.id !== "composer" || ctx.response.status >= 400) return;
  const key = awaited(ctx.response.headers.get("HX-Redirect") ?? location.pathname);
  dictated ? sessionStorage.setItem(key, turnBefore) : sessionStorage.removeItem(key);
  dictated = false;
});

document.addEventListener("click", ({ target }) => {
  const microphone = target.closest("#microphone"), listen = target.closest("[data-listen]");
  if (microphone) microphone.dataset.state === "idle" ? dictate(microphone) : recorder?.stop();
  if (listen) reading?.button === listen ? hush() : readOut(listen);
});

document.addEventListener("keydown", ({ key, isComposing }) => {
  if (key !== "Escape" || isComposing) return;
  hush();
  if (recorder) Object.assign(recorder, { discarded: true }).stop();
});

document.addEventListener("htmx:after:swap", answerAloud);
player.addEventListener("ended", hush);
answerAloud();
