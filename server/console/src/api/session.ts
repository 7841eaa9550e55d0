const TOKEN = "tarn.token";
const METALAKE = "tarn.metalake";

function metalakeInAddress(): string | undefined {
  const id = /^\/ui\/m\/([^/]+)/.exec(location.pathname)?.[1];
  try {
    return id && decodeURIComponent(id);
  } catch {
    return id;
  }
}

/** The page's metalake. Switching loads the page anew, so nothing of one metalake is ever shown in another. */
export const metalake = metalakeInAddress() ?? localStorage.getItem(METALAKE) ?? "default";

/** The address that all of a metalake's views start with. */
export function addressOf(id: string): string {
  return `/ui/m/${encodeURIComponent(id)}`;
}

export function rememberMetalake(): void {
  localStorage.setItem(METALAKE, metalake);
}

export function currentToken(): string | null {
  return localStorage.getItem(TOKEN);
}

export function saveToken(token: string): void {
  localStorage.setItem(TOKEN, token);
}

export function signOut(): void {
  localStorage.removeItem(TOKEN);
  location.assign("/ui/");
}
