import { messageOf } from "@/api/errors";
import { addressOf, metalake, saveToken } from "@/api/session";
import { CALLBACK_PATH, finishSignIn } from "./oidc";

/** Takes a token or an issuer's answer out of the address, and puts the metalake in. Gives why a sign-in failed. */
export async function arrive(): Promise<string | undefined> {
  const { pathname, search, hash } = location;
  const token = /^#token=(.+)/.exec(hash)?.[1];
  if (token) saveToken(new URLSearchParams(`token=${token.replaceAll("+", "%2B")}`).get("token") ?? token);

  const isCallback = pathname === CALLBACK_PATH;
  const view = isCallback ? "" : pathname.replace(/^\/(ui(\/m\/[^/]+)?(\/|$))?/, "") + search;
  history.replaceState(history.state, "", `${addressOf(metalake)}/${view}`);
  if (!isCallback) return;

  try {
    const { token, returnTo } = await finishSignIn(new URLSearchParams(search));
    saveToken(token);
    // The view may be another metalake's, which takes a fresh page.
    location.replace(returnTo);
    return await new Promise(() => {});
  } catch (error) {
    return messageOf(error);
  }
}
