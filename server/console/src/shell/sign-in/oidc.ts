import { base64Encode } from "@bufbuild/protobuf/wire";
import { sha256 } from "@noble/hashes/sha2.js";
import { isWebAddress } from "@/ui/links";

export interface Issuer {
  authorizationEndpoint: string;
  clientId: string;
  scope: string;
}

interface Attempt {
  state: string;
  codeVerifier: string;
  returnTo: string;
}

export const CALLBACK_PATH = "/ui/signed-in";
const ATTEMPT = "tarn.sign-in";
const redirectUri = location.origin + CALLBACK_PATH;

const randomText = () => base64Encode(crypto.getRandomValues(new Uint8Array(32)), "url");

async function replyOf<Reply>(request: Promise<Response>): Promise<Reply> {
  const response = await request;
  const body = (await response.json().catch(() => ({}))) as Reply & { error?: { message: string } };
  if (!response.ok) throw new Error(body.error?.message ?? `The server answered ${response.status}.`);
  return body;
}

/** The issuer that people can sign in with, if the server has one. */
export async function fetchIssuer(): Promise<Issuer | null> {
  return (await replyOf<{ oidc?: Issuer | null }>(fetch("/sign-in"))).oidc ?? null;
}

/** Leaves for the issuer, with the authorization code flow and PKCE. */
export function startSignIn(issuer: Issuer): void {
  if (!isWebAddress(issuer.authorizationEndpoint))
    throw new Error("The issuer's address is not http or https.");
  const attempt: Attempt = {
    state: randomText(),
    codeVerifier: randomText(),
    returnTo: location.pathname + location.search,
  };
  sessionStorage.setItem(ATTEMPT, JSON.stringify(attempt));
  const address = new URL(issuer.authorizationEndpoint);
  const query = {
    response_type: "code",
    client_id: issuer.clientId,
    scope: issuer.scope,
    redirect_uri: redirectUri,
    state: attempt.state,
    // The browser's own SHA-256 is missing on pages that are served without TLS.
    code_challenge: base64Encode(sha256(new TextEncoder().encode(attempt.codeVerifier)), "url"),
    code_challenge_method: "S256",
  };
  for (const [key, value] of Object.entries(query)) address.searchParams.set(key, value);
  location.assign(address);
}

/** Trades the code that the issuer sent the browser back with for a token. */
export async function finishSignIn(query: URLSearchParams): Promise<{ token: string; returnTo: string }> {
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? "null") as Attempt | null;
  sessionStorage.removeItem(ATTEMPT);
  if (attempt?.state !== query.get("state"))
    throw new Error("This sign-in was not started in this tab. Try again.");
  const code = query.get("code");
  if (!code)
    throw new Error(query.get("error_description") ?? query.get("error") ?? "The issuer sent no code.");
  const { token } = await replyOf<{ token: string }>(
    fetch("/sign-in/token", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ code, codeVerifier: attempt.codeVerifier, redirectUri }),
    }),
  );
  return { token, returnTo: attempt.returnTo };
}
