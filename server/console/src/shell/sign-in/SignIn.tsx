import { useMutation, useQuery } from "@tanstack/react-query";
import { useState, type SyntheticEvent } from "react";
import { messageOf } from "@/api";
import { saveToken } from "@/api/session";
import { Button, Notice, TextField } from "@/ui";
import { Entrance } from "./Entrance";
import styles from "./Entrance.module.css";
import { fetchIssuer, startSignIn, type Issuer } from "./oidc";

export function SignIn({ problem }: { problem?: string }) {
  const [token, setToken] = useState("");
  const { data: issuer, error: issuerError } = useQuery({ queryKey: ["issuer"], queryFn: fetchIssuer });
  const leave = useMutation({ mutationFn: (to: Issuer) => Promise.resolve(startSignIn(to)) });
  const shownProblem = leave.error ? messageOf(leave.error) : problem;

  function submit(event: SyntheticEvent) {
    event.preventDefault();
    saveToken(token.trim());
    // A fresh page keeps nothing that the last person read.
    location.reload();
  }

  return (
    <Entrance title="Sign in to Tarn">
      {shownProblem && (
        <Notice tone="danger" title="You are not signed in">
          {shownProblem}
        </Notice>
      )}
      {issuerError && (
        <Notice tone="warning" title="Single sign-on is not available">
          {messageOf(issuerError)}
        </Notice>
      )}
      {issuer && (
        <>
          <Button variant="primary" onClick={() => leave.mutate(issuer)}>
            Continue with single sign-on
          </Button>
          <span className={styles.or}>or</span>
        </>
      )}
      <form className="stack" onSubmit={submit}>
        <TextField
          label="Token"
          type="password"
          required
          autoFocus
          pattern="\s*[!-~]+\s*"
          title="A token is printable ASCII without spaces."
          value={token}
          onChange={setToken}
          hint={
            <>
              An API key, or the administrator’s token from <code>admin.token</code> in the server’s data
              directory.
            </>
          }
        />
        <Button type="submit" variant={issuer ? "secondary" : "primary"}>
          Sign in
        </Button>
      </form>
    </Entrance>
  );
}
