import type { SyntheticEvent } from "react";
import { Button, ErrorNotice } from "@/ui";
import styles from "./items.module.css";

interface SaveBarProps {
  note: string;
  submitLabel: string;
  saving: { isPending: boolean; error: unknown; reset: () => void };
  onDiscard: () => void;
}

/** The buttons of a long form, which stay in view. */
export function SaveBar({ note, submitLabel, saving, onDiscard }: SaveBarProps) {
  function discard() {
    saving.reset();
    onDiscard();
  }
  return (
    <div className={styles.saveBar}>
      <ErrorNotice error={saving.error} />
      <div className="row">
        <span className="grow muted">{note}</span>
        <Button onClick={discard}>Discard</Button>
        <Button type="submit" variant="primary" busy={saving.isPending}>
          {submitLabel}
        </Button>
      </div>
    </div>
  );
}

/** The `onSubmit` of a form that an action saves. */
export function submitting(action: { mutate: () => void }): (event: SyntheticEvent) => void {
  return (event) => {
    event.preventDefault();
    action.mutate();
  };
}
