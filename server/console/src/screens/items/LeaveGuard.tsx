import { useEffect } from "react";
import { useBlocker } from "react-router";
import { Button, Dialog } from "@/ui";

/** The `state` of a navigation that has dealt with the edits, as after a save or a deletion. */
export const SETTLED = { isSettled: true };

/** While it is mounted, leaving the page has to be confirmed. */
export function LeaveGuard() {
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      currentLocation.pathname !== nextLocation.pathname &&
      !(nextLocation.state as typeof SETTLED | null)?.isSettled,
  );
  useEffect(() => {
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, []);
  if (blocker.state !== "blocked") return null;
  const buttons = (
    <>
      <Button onClick={() => blocker.reset()}>Keep editing</Button>
      <Button variant="danger" onClick={() => blocker.proceed()}>
        Discard changes
      </Button>
    </>
  );
  return (
    <Dialog
      title="Leave without saving?"
      description="Your changes on this page will be lost."
      onClose={() => blocker.reset()}
      footer={buttons}
    />
  );
}
