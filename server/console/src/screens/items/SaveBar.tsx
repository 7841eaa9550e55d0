import type { SyntheticEvent } from "react";
import { Button, ErrorNotice } from "@/ui";

interface SaveBarProps {
  note: string;
  submitLabel: string;
  saving: { isPending: boolean; error: unknown; reset: () => void };
  onDiscard: () => void;
}

/** The buttons of a long form, which stay in view, and clear of the notifications on the right. */
export function SaveBar({ note, submitLabel, saving, onDiscard }: SaveBarProps) {
  function discard() {
    saving.reset();
    onDiscard();
  }
  return (
    <div className="sticky-footer">
      <ErrorNotice error={saving.error} />
      <div className="row">
        <Button type="submit" variant="primary" busy={saving.isPending}>
          {submitLabel}
        </Button>
        <Button onClick={discard}>Discard</Button>
        <span className="muted">{note}</span>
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
