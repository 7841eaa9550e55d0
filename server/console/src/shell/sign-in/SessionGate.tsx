import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { IdentityService, type Identity } from "@proto/identity_pb";
import { call, Code, hasCode, messageOf, parent, reasonOf } from "@/api";
import { SESSION } from "@/api/hooks";
import { IdentityContext } from "@/api/identity";
import { rememberMetalake } from "@/api/session";
import { Loading } from "@/ui";
import { NoEntry } from "./NoEntry";
import { SignIn } from "./SignIn";

async function whoAmI(): Promise<Identity> {
  const identity = await call(IdentityService.method.whoAmI, { parent });
  rememberMetalake();
  return identity;
}

/** Shows the console to whoever the server knows, and the way in to anyone else. */
export function SessionGate({ problem, children }: { problem?: string; children: ReactNode }) {
  const { data, error, refetch } = useQuery({ queryKey: SESSION, queryFn: whoAmI, staleTime: Infinity });
  if (hasCode(error, Code.Unauthenticated)) {
    const refusal = reasonOf(error) === "TOKEN_MISSING" ? undefined : messageOf(error);
    return <SignIn problem={problem ?? refusal} />;
  }
  if (data) return <IdentityContext value={data}>{children}</IdentityContext>;
  return error ? <NoEntry error={error} onRetry={() => void refetch()} /> : <Loading />;
}
