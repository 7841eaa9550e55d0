import { useState } from "react";
import { IngestionService } from "@proto/ingestion_pb";
import { LabelItemKind, LabelService, type LabelItem } from "@proto/label_pb";
import { call } from "@/api";
import { ConfirmDialog, FormDialog, notify } from "@/ui";
import { DeleteFlowDialog } from "../flows/flow-dialogs";
import { UNCATALOGED } from "../items/label-paths";
import { LabelField } from "../items/name-fields";
import { DeletePipelineDialog } from "../pipelines/pipeline-dialogs";
import { DeleteTapDialog } from "../taps/tap-dialogs";

interface Props {
  item: LabelItem;
  onClose: () => void;
}

export function TargetField(props: { value: string; onChange: (label: string) => void }) {
  return (
    <LabelField label="Move to" hint="A new name creates that label. Leave it empty for none." {...props} />
  );
}

export function MoveItemDialog({ item, onClose }: Props) {
  const [label, setLabel] = useState("");
  async function move() {
    const moved = await call(LabelService.method.setItemLabel, { item: item.name, label });
    notify.success(`Moved ${item.fullName} to ${moved.label || UNCATALOGED}`);
  }
  return (
    <FormDialog title={`Move ${item.fullName}`} submitLabel="Move" onSubmit={move} onClose={onClose}>
      <TargetField value={label} onChange={setLabel} />
    </FormDialog>
  );
}

export function DeleteItemDialog({ item: { name, kind, fullName }, onClose }: Props) {
  switch (kind) {
    case LabelItemKind.TAP:
      return <DeleteTapDialog name={name} onClose={onClose} />;
    case LabelItemKind.PIPELINE:
      return <DeletePipelineDialog name={name} onClose={onClose} />;
    case LabelItemKind.FLOW:
      return <DeleteFlowDialog name={name} onClose={onClose} />;
    default:
      return (
        <ConfirmDialog
          title={`Delete ingestion ${fullName}?`}
          description="Its sources are not touched, and its catalogs stay registered."
          submitLabel="Delete"
          onSubmit={() => call(IngestionService.method.deleteIngestion, { name })}
          onClose={onClose}
        />
      );
  }
}
