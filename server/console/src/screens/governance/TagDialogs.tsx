import { useState } from "react";
import type { AppliedTag } from "@proto/tag_pb";
import { fullNameOf, lastPart, type List } from "@/api";
import { FormDialog, plural, Segmented } from "@/ui";
import { changesBetween, Picker, type Choice } from "./Picker";
import { changeTags, useTags, type Target } from "./tags";

const NO_TAGS = "There are no tags yet. Type a name to create the first.";

function useTagChoices(): List<Choice> {
  const tags = useTags();
  return { ...tags, items: tags.items.map(({ name, comment }) => ({ id: lastPart(name), hint: comment })) };
}

/** Edits the tags that are directly on an object or a column. */
export function TagsDialog({
  target,
  applied,
  onClose,
}: {
  target: Target;
  applied: AppliedTag[];
  onClose: () => void;
}) {
  const tags = useTagChoices();
  const [before] = useState(
    () => new Set(applied.filter(({ inherited }) => !inherited).map(({ tag }) => tag)),
  );
  const [chosen, setChosen] = useState(before);
  const choices = tags.items.map((choice) => {
    const present = applied.find(({ tag }) => tag === choice.id);
    if (present?.inherited) return { ...choice, hint: `Inherited from ${present.inheritedFrom}` };
    return present?.byIngestion && !present.byPerson
      ? { ...choice, hint: "Given by an ingestion", disabled: true }
      : choice;
  });
  return (
    <FormDialog
      title={`Tags of ${target.column ?? fullNameOf(target.object)}`}
      submitLabel="Save"
      onSubmit={() => changeTags([target], changesBetween(before, chosen))}
      onClose={onClose}
    >
      <Picker
        noun="tag"
        allowsNew
        choices={{ ...tags, items: choices }}
        chosen={chosen}
        onChange={setChosen}
        empty={NO_TAGS}
      />
    </FormDialog>
  );
}

/** Puts tags on several objects at once, or takes them off. */
export function BulkTagsDialog({
  objects,
  noun,
  onDone,
  onClose,
}: {
  objects: string[];
  noun: string;
  onDone: () => void;
  onClose: () => void;
}) {
  const tags = useTagChoices();
  const [change, setChange] = useState<"added" | "removed">("added");
  const [chosen, setChosen] = useState(new Set<string>());
  const isAdding = change === "added";
  const counted = plural(objects.length, noun);
  async function submit() {
    await changeTags(
      objects.map((object) => ({ object })),
      { added: [], removed: [], [change]: [...chosen] },
    );
    onDone();
  }
  return (
    <FormDialog
      title={`Tag ${counted}`}
      submitLabel={isAdding ? "Add tags" : "Remove tags"}
      success={isAdding ? `Tagged ${counted}` : `Removed the tags from ${counted}`}
      disabled={chosen.size === 0}
      onSubmit={submit}
      onClose={onClose}
    >
      <Segmented
        label="Change"
        value={change}
        options={[
          { value: "added", label: "Add" },
          { value: "removed", label: "Remove" },
        ]}
        onChange={setChange}
      />
      <Picker
        noun="tag"
        allowsNew={isAdding}
        choices={tags}
        chosen={chosen}
        onChange={setChosen}
        empty={NO_TAGS}
      />
    </FormDialog>
  );
}
