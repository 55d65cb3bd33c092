// Calling the staff API with the page's session. Failures are Errors that hold a sentence.

export function reach(url, options) {
  return fetch(url, options).catch(() => Promise.reject(new Error("The server cannot be reached. Try again.")));
}

export function problemIn(reply) {
  if (!reply) return new Error("The server failed. Try again.");
  return new Error([...new Set(Object.values(reply.fields).flat())].join(" ") || reply.detail);
}

export async function post(url, csrf, body = {}) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrf };
  const response = await reach(url, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => null);
  if (!response.ok) throw problemIn(reply);
  return reply;
}
