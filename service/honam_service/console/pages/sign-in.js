import { go } from "../lib/address.js";
import { Fault, send } from "../lib/api.js";
import { muted } from "../lib/elements.js";
import { Form, faultIn, TextField } from "../lib/forms.js";
import { html, useEffect, useRef, useState } from "../lib/preact.js";
import { useAction } from "../lib/requests.js";
import { keepKey, session, signIn, storedKey } from "../lib/session.js";
import { beginSignOn } from "../lib/sign-on.js";

/** The link that the server prints holds a code, which stands for its owner's key once. */
export async function redeemLink() {
  const code = /^#code=([\w-]+)$/.exec(location.hash)?.[1];
  if (!code) return;
  go("#/", { replace: true });
  try {
    keepKey((await send("POST", "access/code", { key: code })).key);
  } catch (error) {
    if (!storedKey()) session.set({ interruption: error.message });
  }
}

export function SignInPage({ reason, hasSignOn }) {
  const [typed, setTyped] = useState("");
  const card = useRef();
  useEffect(() => card.current.querySelector("input, button").focus(), []);
  const action = useAction(async () => {
    const key = typed.trim().replace(/^(authorization:\s*)?bearer\s+/i, "");
    if (!/^[!-~]+$/.test(key)) throw new Fault("Paste the key alone. It has no spaces or accents.", { field: "key" });
    const access = await send("GET", "access", { key });
    if (!access.key) throw new Fault("The key is unknown or revoked, or has expired.", { field: "key" });
    signIn(key, access);
  });
  const signOn = useAction(beginSignOn);
  const withKey = html`
    ${muted("Get a key from an administrator, or use the link that the server printed when it started. It is kept until you close this tab.")}
    <${Form} action=${action} submit="Sign in" isQuiet=${hasSignOn}>
      <${TextField} label="Key" type="password" value=${typed} onChange=${setTyped} error=${faultIn(action, "key")} />
    <//>
  `;
  const either = html`
    <${Form} action=${signOn} submit="Sign in with your organisation" />
    <details><summary>Use an API key</summary>${withKey}</details>
  `;
  return html`
    <section class="card narrow stack" ref=${card}>
      <h1>Sign in</h1>
      ${reason && html`<p class="warning" role="alert">${reason}</p>`} ${hasSignOn ? either : withKey}
    </section>
  `;
}
