import { useState } from "react";
import { TagService, type AppliedTag } from "@proto/tag_pb";
import { call, fullNameOf, lastPart, parent, useAll, type List } from "@/api";
import { FormDialog, plural, Segmented } from "@/ui";
import { changesBetween, Picker, type Choice } from "./Picker";

const TARGETS_PER_CALL = 1000;
const NO_TAGS = "There are no tags yet. Type a name to create the first.";

interface Target {
  object: string;
  column?: string;
}

function useTags(): List<Choice> {
  return useAll(TagService.method.listTags, { parent }, (page) =>
    page.tags.map((tag) => ({ id: lastPart(tag.name), hint: tag.comment })),
  );
}

async function changeTags(
  targets: Target[],
  known: Choice[],
  { added, removed }: { added: string[]; removed: string[] },
): Promise<void> {
  for (const tagId of added.filter((tag) => !known.some(({ id }) => id === tag))) {
    await call(TagService.method.createTag, { parent, tagId, tag: {} });
  }
  for (let start = 0; start < targets.length; start += TARGETS_PER_CALL) {
    const some = { parent, targets: targets.slice(start, start + TARGETS_PER_CALL) };
    if (added.length) await call(TagService.method.attachTags, { ...some, tags: added });
    if (removed.length) await call(TagService.method.detachTags, { ...some, tags: removed });
  }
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
  const tags = useTags();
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
      onSubmit={() => changeTags([target], tags.items, changesBetween(before, chosen))}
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
  const tags = useTags();
  const [change, setChange] = useState<"added" | "removed">("added");
  const [chosen, setChosen] = useState(new Set<string>());
  const isAdding = change === "added";
  const counted = plural(objects.length, noun);
  async function submit() {
    await changeTags(
      objects.map((object) => ({ object })),
      tags.items,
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
