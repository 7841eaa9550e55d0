import { equals, type DescField, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import { useState } from "react";
import { refreshAll } from "@/api";

export interface Draft<Message> {
  /** What is saved, with the edits over it. */
  value: Message;
  edit: (changes: Partial<Message>) => void;
  isChanged: boolean;
  /** The fields that differ from what is saved. */
  updateMask: { paths: string[] };
  discard: () => void;
  /** After a save: drops the edits once what was saved is on the screen, and keeps any that were made since. */
  settle: (stored: Message & { etag: string }) => Promise<void>;
}

/**
 * Unsaved edits of a resource that is read again meanwhile. If someone else changes a field that is being
 * edited, the draft keeps the earlier etag, so that the server refuses to overwrite their change.
 */
export function useDraft<Schema extends DescMessage>(
  schema: Schema,
  saved: MessageShape<Schema> & { etag: string },
): Draft<MessageShape<Schema>> {
  type Edits = Partial<MessageShape<Schema>>;
  const [held, setHeld] = useState<{ base: typeof saved; edits: Edits }>();
  const valueOf = (message: object, field: DescField) =>
    (message as Record<string, unknown>)[field.localName];
  const differs = (message: object, field: DescField) =>
    !equals(schema, saved, { ...saved, [field.localName]: valueOf(message, field) });
  const changedBy = (edits: Edits) =>
    schema.fields.filter((it) => it.localName in edits && differs(edits, it));
  const changed = changedBy(held?.edits ?? {});
  const paths = changed.map(({ name }) => name);
  const etag = held && changed.some((field) => differs(held.base, field)) ? held.base.etag : saved.etag;
  return {
    value: { ...saved, ...held?.edits, etag },
    edit: (changes) =>
      setHeld((earlier) => {
        const edits: Edits = { ...earlier?.edits, ...changes };
        return changedBy(edits).length > 0 ? { base: earlier?.base ?? saved, edits } : undefined;
      }),
    isChanged: paths.length > 0,
    updateMask: { paths },
    discard: () => setHeld(undefined),
    settle: async (stored) => {
      await refreshAll();
      setHeld((now) => (now && now !== held ? { ...now, base: stored } : undefined));
    },
  };
}
