import { useState } from "react";
import { useNavigate } from "react-router";
import { FlowService, type Flow } from "@proto/flow_pb";
import { call, fullNameOf, lastPart } from "@/api";
import { paths } from "@/app/paths";
import { Checkbox, ConfirmDialog, FormDialog, TextArea, TextField } from "@/ui";
import type { DeletionProps } from "../items/deletion";
import { LabelField } from "../items/name-fields";

export function DetailsDialog({ flow, onClose }: { flow: Flow; onClose: () => void }) {
  const navigate = useNavigate();
  const [id, setId] = useState(lastPart(flow.name));
  const [description, setDescription] = useState(flow.description);
  const [label, setLabel] = useState(flow.label);
  async function save() {
    const { name, etag } = await call(FlowService.method.updateFlow, {
      flow: { name: flow.name, etag: flow.etag, description, label },
      updateMask: { paths: ["description", "label"] },
    });
    if (id === lastPart(name)) return;
    const renamed = await call(FlowService.method.renameFlow, { name, etag, newFlowId: id });
    await navigate(paths.flow(renamed.name), { replace: true });
  }
  return (
    <FormDialog title="Edit details" submitLabel="Save" onSubmit={save} onClose={onClose}>
      <TextField label="Name" required mono value={id} onChange={setId} />
      <TextArea label="Description" value={description} onChange={setDescription} />
      <LabelField value={label} onChange={setLabel} />
    </FormDialog>
  );
}

export function DeleteFlowDialog({ name, onDeleted, onClose }: DeletionProps) {
  const [force, setForce] = useState(false);
  async function remove() {
    await call(FlowService.method.deleteFlow, { name, force });
    await onDeleted?.();
  }
  return (
    <ConfirmDialog
      title={`Delete flow ${fullNameOf(name)}?`}
      description="Its runs, schedule and virtual tables go with it. Its physical tables and artifacts stay."
      submitLabel="Delete"
      success={`Deleted flow ${fullNameOf(name)}`}
      onSubmit={remove}
      onClose={onClose}
    >
      <Checkbox label="Even if others read its virtual tables" checked={force} onChange={setForce} />
    </ConfirmDialog>
  );
}
