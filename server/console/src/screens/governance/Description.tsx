import { Pencil } from "lucide-react";
import { useState } from "react";
import type { Annotations } from "@proto/annotation_pb";
import { fullNameOf } from "@/api";
import { FormDialog, IconButton, TextArea } from "@/ui";
import { annotate, useAnnotations } from "./annotations";
import styles from "./governance.module.css";

/** What people wrote about an object, or else its source's comment. */
export function Description({ object, comment }: { object: string; comment?: string }) {
  const { data: annotations, isFetched } = useAnnotations(object);
  const [isEditing, setEditing] = useState(false);
  const text = annotations?.description || comment;
  return (
    <div className={styles.description}>
      {text ? (
        <p className="prose" tabIndex={text.length > 200 || text.includes("\n") ? 0 : undefined}>
          {text}
        </p>
      ) : (
        isFetched && <span>No description</span>
      )}
      {annotations && (
        <IconButton size="small" icon={Pencil} label="Edit description" onClick={() => setEditing(true)} />
      )}
      {annotations && isEditing && (
        <DescriptionDialog annotations={annotations} comment={comment} onClose={() => setEditing(false)} />
      )}
    </div>
  );
}

interface DescriptionDialogProps {
  annotations: Annotations;
  column?: string;
  comment?: string;
  onClose: () => void;
}

export function DescriptionDialog({ annotations, column, comment, onClose }: DescriptionDialogProps) {
  const [text, setText] = useState(
    column === undefined
      ? annotations.description
      : (new Map(Object.entries(annotations.columnDescriptions)).get(column) ?? ""),
  );
  const save = () =>
    column === undefined
      ? annotate(annotations, "description", { description: text })
      : annotate(annotations, `column_descriptions.${column}`, { columnDescriptions: { [column]: text } });
  return (
    <FormDialog
      title={`Describe ${column ?? fullNameOf(annotations.object?.name ?? "")}`}
      description="Tarn keeps this apart from the source, and no run changes it."
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <TextArea
        label="Description"
        rows={5}
        hint={comment && `The source says: ${comment}`}
        value={text}
        onChange={setText}
      />
    </FormDialog>
  );
}
