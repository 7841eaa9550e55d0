import { useState } from "react";
import { LanguageModelService } from "@proto/language_model_pb";
import { TapService, type Tap } from "@proto/tap_pb";
import { call, lastPart, parent } from "@/api";
import { Checkbox, ConfirmDialog, FormDialog, notify, TextArea } from "@/ui";
import type { DeletionProps } from "../items/deletion";

export function announceWarnings(name: string, warnings: readonly string[]): void {
  for (const warning of warnings) notify.warning(`Tap ${lastPart(name)}`, warning);
}

interface Props {
  tap: Tap;
  onClose: () => void;
}

export function WriteScriptDialog({
  tap,
  onWritten,
  onClose,
}: Props & { onWritten: (written: Partial<Tap>) => void }) {
  const failure = tap.lastTest?.passed === false ? `${tap.lastTest.log}\n${tap.lastTest.message}` : "";
  const [instruction, setInstruction] = useState(tap.description);
  const [repairs, setRepairs] = useState(Boolean(failure));
  async function write() {
    const { script, packages } = await call(LanguageModelService.method.generateTapScript, {
      parent,
      instruction,
      secret: tap.secret,
      parameters: Object.keys(tap.parameters),
      ...(repairs && { failedScript: tap.script, failure }),
    });
    onWritten({ script, packages });
  }
  return (
    <FormDialog
      title="Write the script with a model"
      description="It replaces the text in the editor. Read it before you save: nothing is saved or run yet."
      submitLabel="Write"
      onSubmit={write}
      onClose={onClose}
    >
      <TextArea
        label="What to fetch, and from where"
        required
        rows={5}
        hint="The model is told the names of the parameters and of the secret's keys, but no values."
        value={instruction}
        onChange={setInstruction}
      />
      {failure && (
        <Checkbox
          label="Send the present script and how its test failed"
          checked={repairs}
          onChange={setRepairs}
        />
      )}
    </FormDialog>
  );
}

export function CursorDialog({ tap, onClose }: Props) {
  const [cursor, setCursor] = useState(tap.cursor ?? "");
  return (
    <FormDialog
      title="Set the cursor"
      description="It is what the next run starts from."
      submitLabel={cursor.trim() ? "Set" : "Reset"}
      success="The cursor has been moved"
      onSubmit={() =>
        call(TapService.method.resetTapCursor, { name: tap.name, cursor: cursor.trim() || undefined })
      }
      onClose={onClose}
    >
      <TextArea
        label="Cursor"
        mono
        rows={5}
        hint="A JSON object. Leave it empty to start as the first run did."
        value={cursor}
        onChange={setCursor}
      />
    </FormDialog>
  );
}

export function DeleteTapDialog({ name, onDeleted, onClose }: DeletionProps) {
  async function remove() {
    announceWarnings(name, (await call(TapService.method.deleteTap, { name })).warnings);
    await onDeleted?.();
  }
  return (
    <ConfirmDialog
      title={`Delete tap ${lastPart(name)}?`}
      description="Its runs, schedule and cursor go with it. Its pipeline and the rows that it landed stay."
      submitLabel="Delete"
      success={`Deleted tap ${lastPart(name)}`}
      onSubmit={remove}
      onClose={onClose}
    />
  );
}
