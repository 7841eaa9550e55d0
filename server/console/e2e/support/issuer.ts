import { createHash, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** A stand-in for an OpenID Connect issuer. It signs `user` in without asking, and insists on PKCE. */
export async function startIssuer(user: string) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const requests = new Map<string, URLSearchParams>();

  function redeem(form: URLSearchParams) {
    const asked = requests.get(form.get("code")!);
    const challenge = createHash("sha256").update(form.get("code_verifier")!).digest("base64url");
    const isGood =
      asked?.get("code_challenge_method") === "S256" &&
      asked.get("code_challenge") === challenge &&
      asked.get("redirect_uri") === form.get("redirect_uri");
    if (!isGood) return { error: "invalid_grant" };
    const claims = {
      iss: url,
      aud: asked.get("client_id"),
      sub: user,
      exp: Math.floor(Date.now() / 1000) + 600,
    };
    const signed = `${encoded({ alg: "RS256", kid: "only" })}.${encoded(claims)}`;
    return { id_token: `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}` };
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, url);
    if (pathname === "/authorize") {
      const code = randomUUID();
      requests.set(code, searchParams);
      const answer = new URLSearchParams({ code, state: searchParams.get("state")! });
      return response.writeHead(302, { location: `${searchParams.get("redirect_uri")}?${answer}` }).end();
    }
    const body =
      pathname === "/token"
        ? redeem(new URLSearchParams(await text(request)))
        : pathname === "/keys"
          ? { keys: [{ ...publicKey.export({ format: "jwk" }), kid: "only", alg: "RS256", use: "sig" }] }
          : {
              issuer: url,
              jwks_uri: `${url}/keys`,
              authorization_endpoint: `${url}/authorize`,
              token_endpoint: `${url}/token`,
            };
    response
      .writeHead("error" in body ? 400 : 200, { "content-type": "application/json" })
      .end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}
