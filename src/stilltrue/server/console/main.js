// Decides between the sign-in page and the console, and follows the address.

import { fill } from "./core/dom.js";
import { replaceAddress } from "./core/routes.js";
import { may, onSessionChange, readPolicy, resume, signIn } from "./core/session.js";
import { applyTheme } from "./core/theme.js";
import { signInPage } from "./pages/sign-in.js";
import { closeDialogs } from "./parts/dialog.js";
import { empty, failure, skeleton } from "./parts/states.js";
import { clearToasts, toast } from "./parts/toast.js";
import { shell } from "./shell.js";

const WANTED = "stilltrue.wanted";
const app = document.getElementById("app");
let life = new AbortController();
let showPage = null;

/** With `interrupted`, the present address is returned to after a sign-in, even by a link in another tab. */
async function start(notice, interrupted = Boolean(notice)) {
  life.abort();
  life = new AbortController();
  const { signal } = life;
  showPage = null;
  closeDialogs();
  clearToasts();
  fill(app, skeleton());
  let key = null;
  let refusal = null;
  const token = takeLinkToken();
  try {
    if (token) key = await signIn({ token }).catch((error) => void (refusal = error.message));
    key ??= await resume(signal);
    if (may("read")) await readPolicy(signal);
  } catch (error) {
    if (!signal.aborted)
      fill(
        app,
        failure(error, () => start()),
      );
    return;
  }
  if (signal.aborted) return;
  if (key) localStorage.removeItem(WANTED);
  else if (interrupted && location.hash.startsWith("#/")) localStorage.setItem(WANTED, location.hash);
  if (!key) return signInPage(app, refusal ?? notice, () => start());
  if (refusal) toast("That link did not work, so you are still signed in as before.");
  showPage = shell(app, key, signal);
  showPage();
}

/** The token leaves the address before it is used, so that no bookmark or copied link holds it. */
function takeLinkToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("signin");
  if (token !== null) replaceAddress(localStorage.getItem(WANTED) ?? "#/");
  return token;
}

try {
  applyTheme();
} catch {
  fill(app, empty("lock", "This browser blocks site data", "The console needs it to keep you signed in."));
  throw new Error("localStorage is blocked");
}
onSessionChange(start);
addEventListener("hashchange", () => (location.hash.startsWith("#signin=") ? start() : showPage?.()));
start(null, true);
