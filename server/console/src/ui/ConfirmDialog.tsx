import { useState } from "react";
import { FormDialog, type FormDialogProps } from "./Dialog";
import { TextField } from "./fields";

/** Asks before something that cannot be undone. With `typed`, that text must be typed first. */
export function ConfirmDialog({
  typed,
  disabled,
  children,
  ...dialog
}: FormDialogProps & { typed?: string }) {
  const [text, setText] = useState("");
  return (
    <FormDialog danger disabled={disabled || (typed !== undefined && text !== typed)} {...dialog}>
      {children}
      {typed !== undefined && (
        <TextField label={`Type ${typed} to confirm`} value={text} onChange={setText} />
      )}
    </FormDialog>
  );
}
