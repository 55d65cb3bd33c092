// The page behind an invitation link: a name in, a personal link out.

import { Client } from "./client.js";
import { say } from "./dom.js";
import { Store } from "./store.js";

const { project } = document.body.dataset;
const form = document.getElementById("join");
const joined = new Store("joined");
const linkFor = (token) => `/work/${project}/#token=${token}`;

// Someone who kept the invitation and not their own link can still get back to their work.
const earlier = joined.get(project);
if (earlier) {
  const returning = document.getElementById("returning");
  returning.href = linkFor(earlier.token);
  say(returning, `Continue as ${earlier.name}`);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  const invite = new URLSearchParams(location.hash.slice(1)).get("invite") ?? "";
  const client = new Client(project);
  button.disabled = true;
  try {
    const worker = await client.call(`${client.project}/join`, { invite, name: form.elements.name.value });
    joined.set(project, worker);
    location.assign(linkFor(worker.token));
  } catch (error) {
    say(document.getElementById("error"), error.message);
  }
  button.disabled = false;
});
