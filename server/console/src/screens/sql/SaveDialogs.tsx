import { useState } from "react";
import { stringify } from "yaml";
import { TableService } from "@proto/table_pb";
import { call, fullNameOf, lastPart, parentOf } from "@/api";
import { FormDialog, TextField } from "@/ui";
import { managedName } from "@/api/managed-names";
import { useCreateFlow } from "../flows/use-create-flow";
import { ManagedNameField } from "../items/name-fields";

interface SaveProps {
  sql: string;
  onClose: () => void;
}

export function SaveAsTableDialog({ sql, onClose }: SaveProps) {
  const [typed, setTyped] = useState("");
  const [comment, setComment] = useState("");
  const name = managedName("views", typed);
  return (
    <FormDialog
      title="Save as a virtual table"
      description="It stores no rows: the query runs whenever it is read. Short names in the query are looked up in its schema."
      submitLabel="Save"
      success={`Saved ${fullNameOf(name)}`}
      disabled={!typed.trim()}
      onSubmit={() =>
        call(TableService.method.createVirtualTable, {
          parent: parentOf(name),
          tableId: lastPart(name),
          table: { sql, comment },
        })
      }
      onClose={onClose}
    >
      <ManagedNameField value={typed} onChange={setTyped} />
      <TextField label="Comment" value={comment} onChange={setComment} />
    </FormDialog>
  );
}

export function SaveAsFlowDialog({ sql, onClose }: SaveProps) {
  const createFlow = useCreateFlow();
  const [typed, setTyped] = useState("");
  const [table, setTable] = useState("");
  async function save() {
    const writer = table.trim() ? [{ id: "save", inputs: ["query"], write: { table: table.trim() } }] : [];
    const yaml = stringify({ nodes: [{ id: "query", sql }, ...writer] }, { lineWidth: 0 });
    await createFlow({ name: typed, yaml });
  }
  return (
    <FormDialog
      title="Save as a flow"
      description="A flow can be scheduled, and given more nodes."
      submitLabel="Save"
      disabled={!typed.trim()}
      onSubmit={save}
      onClose={onClose}
    >
      <ManagedNameField value={typed} onChange={setTyped} />
      <TextField
        label="Table to write"
        mono
        hint="Each run replaces its rows. Without one, the flow stores nothing."
        value={table}
        onChange={setTable}
      />
    </FormDialog>
  );
}
