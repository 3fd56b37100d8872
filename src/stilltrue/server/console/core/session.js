// Who is signed in, and what their key allows. The server enforces it: this only decides what is offered.

import { TOKEN, request, sessionEvents } from "./api.js";

let key = null;
let ownScopes = [];
let changed = () => {};

export const may = (action) => key?.allow.includes(action) ?? false;
export const seesWholeTenant = () => !key?.scopes && !key?.subjects;
export const mayRevert = () => may("review") && seesWholeTenant();
export const scopes = () => key?.scopes ?? ["client", "collaborator", "connection", "org", "episode", ...ownScopes];

/** The tenant's policy, whose own scopes are offered from then on. */
export async function readPolicy(signal) {
  const policy = await request("GET", "policy", { signal });
  ownScopes = policy.scopes;
  return policy;
}

/** `proof` is `{ token }` from a link, or `{ key }`. The key itself is never kept. */
export async function signIn(proof) {
  const session = await request("POST", "session", { body: proof, anonymous: true });
  localStorage.setItem(TOKEN, session.csrf_token);
  ownScopes = [];
  return (key = session.key);
}

/** The key of this browser's session, or null. */
export async function resume(signal) {
  return (key = localStorage.getItem(TOKEN) ? await request("GET", "session", { signal }) : null);
}

export async function signOut() {
  await request("DELETE", "session");
  end();
}

/** The listener is called, with a notice if one is due, when the session ends here or changes in another tab. */
export function onSessionChange(listener) {
  changed = listener;
}

function end(notice) {
  localStorage.removeItem(TOKEN);
  changed(notice);
}

sessionEvents.addEventListener("ended", () => end("Your session has ended. Sign in again to carry on."));
addEventListener("storage", (event) => (event.key ?? TOKEN) === TOKEN && changed());
