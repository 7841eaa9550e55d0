import { createContext, use } from "react";
import type { Identity } from "@proto/identity_pb";

export const IdentityContext = createContext<Identity | undefined>(undefined);

/** Who is signed in. */
export function useIdentity(): Identity {
  const identity = use(IdentityContext);
  if (!identity) throw new Error("nobody is signed in");
  return identity;
}
