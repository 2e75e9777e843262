// npm's oidc-provider on loopback, with a plain login page. `oidc_provider.py` starts it, and sends its settings.

import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";

const { library, port, jwks, groups, audience, seconds, returnAddresses, secret } = await json(process.stdin);
const { default: Provider } = await import(library);

const people = {
  application_type: "native", // whose loopback address may have any port
  grant_types: ["authorization_code", "refresh_token"],
  redirect_uris: returnAddresses,
};
const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks,
  cookies: { keys: [secret] },
  clients: [
    { ...people, client_id: "honam", token_endpoint_auth_method: "none" },
    { ...people, client_id: "honam-confidential", client_secret: secret },
    { client_id: "loan-app", client_secret: secret, grant_types: ["client_credentials"], response_types: [] },
  ],
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      defaultResource: () => audience,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, resource) => ({ scope: "", audience: resource, accessTokenFormat: "jwt" }),
    },
  },
  ttl: { AccessToken: seconds, ClientCredentials: seconds },
  issueRefreshToken: () => true,
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id }) }),
  extraTokenClaims(_, { accountId }) {
    const name = accountId?.replace("id-", "");
    return name && { preferred_username: name, groups: groups[name] ?? [] };
  },
  renderError(context, { error }) {
    context.body = error;
  },
});

async function logIn(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form method="post"><label>Name <input name="name"></label><button>Continue</button></form>');
  }
  const accountId = `id-${new URLSearchParams(await text(request)).get("name")}`;
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

const answer = provider.callback();
createServer((request, response) =>
  request.url.startsWith("/interaction/")
    ? logIn(request, response).catch((error) => response.end(String(error)))
    : answer(request, response),
).listen(port, "127.0.0.1");
