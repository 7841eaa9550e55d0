import { useState, type ReactNode } from "react";
import { lastPart } from "@/api";
import { FormDialog, TextField } from "@/ui";

interface EditorDialogProps {
  noun: string;
  saved: { name: string; comment: string } | undefined;
  description?: string;
  nameHint?: string;
  /** Whether a saved one can be given another name. */
  renames?: boolean;
  onSubmit: (id: string, comment: string) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** The name and the comment of a new or saved resource, above its own fields. */
export function EditorDialog({
  noun,
  saved,
  description,
  nameHint,
  renames,
  onSubmit,
  onClose,
  children,
}: EditorDialogProps) {
  const [id, setId] = useState(saved ? lastPart(saved.name) : "");
  const [comment, setComment] = useState(saved?.comment ?? "");
  return (
    <FormDialog
      title={saved ? `Edit ${lastPart(saved.name)}` : `New ${noun}`}
      description={description}
      submitLabel={saved ? "Save" : "Create"}
      onSubmit={() => onSubmit(id, comment)}
      onClose={onClose}
    >
      {(!saved || renames) && <TextField label="Name" required hint={nameHint} value={id} onChange={setId} />}
      <TextField label="Comment" value={comment} onChange={setComment} />
      {children}
    </FormDialog>
  );
}
