import { useState } from "react";
import { LabelDeleteMode, LabelService, type Label } from "@proto/label_pb";
import { call, lastPart, parent } from "@/api";
import { Checkbox, ConfirmDialog, FormDialog, notify, plural, TextField } from "@/ui";
import { UNCATALOGED } from "../items/label-paths";
import { describeCounts } from "./counts";
import { TargetField } from "./item-dialogs";
import { affectedKeys, failures, report, warnings } from "./reports";

interface Props {
  label: Label;
  onClose: () => void;
}

export function NewLabelDialog({ onClose }: Pick<Props, "onClose">) {
  const [labelId, setLabelId] = useState("");
  async function create() {
    const { name } = await call(LabelService.method.createLabel, { parent, labelId });
    notify.success(`Created ${lastPart(name)}`);
  }
  return (
    <FormDialog title="New label" submitLabel="Create" onSubmit={create} onClose={onClose}>
      <TextField
        label="Name"
        required
        hint="Letters, digits, _ and -. Spaces become _, and the rest is dropped."
        value={labelId}
        onChange={setLabelId}
      />
    </FormDialog>
  );
}

export function MoveAllDialog({ label: { name, counts }, onClose }: Props) {
  const [typed, setTyped] = useState("");
  async function move() {
    const reply = await call(LabelService.method.moveLabelItems, {
      name,
      target: typed.trim() || UNCATALOGED,
    });
    const title = `Moved ${plural(reply.moved.length, "item")} to ${reply.moved[0]?.label || UNCATALOGED}`;
    report(title, [affectedKeys(lastPart(name), reply.affectedKeys)]);
  }
  return (
    <FormDialog
      title={`Move all items of ${lastPart(name)}`}
      description={`It has ${describeCounts(counts)}.`}
      submitLabel="Move all"
      onSubmit={move}
      onClose={onClose}
    >
      <TargetField value={typed} onChange={setTyped} />
    </FormDialog>
  );
}

export function DeleteLabelDialog({ label: { name, counts, etag }, onClose }: Props) {
  const id = lastPart(name);
  const [cascades, setCascades] = useState(false);
  async function remove() {
    // With the etag, an item that joined after the dialog counted them is not deleted unseen.
    const how = cascades && { mode: LabelDeleteMode.CASCADE, confirm: id, etag };
    const reply = await call(LabelService.method.deleteLabel, { name, ...how });
    const outcome = cascades
      ? `and ${plural(reply.deleted.length, "item")}`
      : `and kept ${plural(reply.detached.length, "item")}`;
    const title = reply.failed.length > 0 ? `${id} was deleted only in part` : `Deleted ${id} ${outcome}`;
    report(title, [failures(reply.failed), warnings(reply.warnings), affectedKeys(id, reply.affectedKeys)]);
  }
  return (
    <ConfirmDialog
      title={`Delete label ${id}?`}
      description={`It has ${describeCounts(counts)}.`}
      submitLabel={cascades ? "Delete everything" : "Delete label"}
      typed={cascades ? id : undefined}
      onSubmit={remove}
      onClose={onClose}
    >
      <div role="radiogroup" aria-label="Its items" className="stack tight">
        <Checkbox
          type="radio"
          name="mode"
          label="Keep its items"
          hint="They become Uncataloged, and run as before."
          checked={!cascades}
          onChange={() => setCascades(false)}
        />
        <Checkbox
          type="radio"
          name="mode"
          label="Delete its items and their data"
          hint="The tables that they wrote are dropped. What an ingestion read is never touched."
          checked={cascades}
          onChange={() => setCascades(true)}
        />
      </div>
    </ConfirmDialog>
  );
}
