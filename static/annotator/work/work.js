// The entry for any page that offers a stage's tasks: an annotator's own, or a paid visit's.

import { Client } from "./client.js";
import { askConsent, waitForStart } from "./gates.js";
import { Loop } from "./loop.js";
import { Outbox } from "./outbox.js";
import { Shell, showTrouble } from "./shell.js";
import { TaskPage } from "./task.js";

const loadStage = (name) => import(`./stages/${name}.js`);

/**
 * Fill `root` with the tasks of one stage, until `total` are done or none is left.
 *
 * `onFinished({done, reason})` is called once every answer is acknowledged. The reason is
 * "complete", "empty", "declined" (the consent text) or "refused", which comes with the server's
 * `detail`. `homeUrl` adds a link back. Returns {stop()}, which resolves when the leases are given back.
 */
export function startWork({ root, project, token, stage: name, total, done, homeUrl, onProgress, onFinished }) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const client = new Client(project, token);
  const outbox = new Outbox(client);
  const shell = new Shell(root, signal);
  let loop;

  function finish(reason, detail) {
    if (signal.aborted) return;
    stopping.abort();
    if (detail) shell.showMessage("You cannot go on with this work", detail);
    onFinished?.({ done: loop?.done ?? done ?? 0, reason, detail });
  }

  function fail(error) {
    if (error.name === "AbortError") return;
    if (error.status) return finish("refused", error.message);
    shell.showMessage("Something went wrong", "Reload the page to go on. Your work is kept.");
    throw error;
  }

  async function run() {
    const opening = client.insist(`${client.project}/stages/${encodeURIComponent(name)}`, undefined, signal);
    const [{ guide, needs_consent: needsConsent, needs_quiz: needsQuiz }] = await Promise.all([opening, outbox.resume()]);
    const stage = await loadStage(name);
    shell.guide = guide;
    if (needsConsent) {
      if (!(await askConsent(shell, guide.consent))) return finish("declined");
      await client.insist(`${client.project}/consent`, {}, signal);
    }
    if (needsQuiz) {
      const { takeQuiz } = await import("./quiz.js");
      const failure = await takeQuiz({ client, shell, signal });
      if (failure) return finish("refused", failure);
      shell.guide = guide;
    }
    if (stage.timed) await waitForStart(shell, guide);
    if (signal.aborted) return;
    const counts = { total: total ?? Infinity, done: done ?? 0 };
    loop = new Loop({ client, outbox, shell, name, stage, signal, onProgress, onEnd: finish, onError: fail, ...counts });
    await loop.start();
  }

  if (homeUrl) Object.assign(shell.refs.home, { href: homeUrl, hidden: false });
  showTrouble(shell.refs, client, signal);
  addEventListener("pagehide", () => loop?.leave({ keepCurrent: true }), { signal });
  // A phone may discard a hidden tab without another word.
  document.addEventListener("visibilitychange", () => outbox.flush(), { signal });
  run().catch(fail);

  return {
    async stop() {
      stopping.abort();
      await loop?.leave({ keepCurrent: false });
    },
  };
}

/** A sample task with working controls, which calls no API and stores nothing. */
export async function showExample({ root, stage: name, guide }) {
  const shell = new Shell(root);
  const stage = await loadStage(name);
  const explain = () => shell.notify("This is only an example, so nothing is saved.");
  const page = new TaskPage(stage, { id: "example", stage: name, task: guide.example }, {
    call: () => Promise.resolve(),
    onChange: () => {},
    onSubmit: explain,
  });
  page.refs.skip.hidden = page.refs.report.hidden = true;
  if (guide.consent) {
    page.refs.consent.hidden = false;
    page.refs.consentText.textContent = guide.consent;
  }
  shell.guide = guide;
  shell.refs.progress.textContent = "Example";
  shell.showTask(page);
}
