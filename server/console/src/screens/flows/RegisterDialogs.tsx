import { useState } from "react";
import { FlowService } from "@proto/flow_pb";
import { call, fullNameOf, parent, useAction } from "@/api";
import { ErrorNotice, FileField, FormDialog, Notice, plural, TextField } from "@/ui";
import { nameFromFile } from "@/api/managed-names";
import { LabelField, ManagedNameField } from "../items/name-fields";
import { useCreateFlow } from "./use-create-flow";

const STARTER = `nodes:
  # To start from a table, write \`read: TABLE\` in place of \`sql\`.
  - id: orders
    sql: |
      SELECT * FROM (VALUES ('north', 120), ('south', 80))
        AS orders (region, amount)

  - id: totals
    inputs: [orders]
    sql: |
      SELECT region, sum(amount) AS total
      FROM orders GROUP BY region

  # - id: save
  #   inputs: [totals]
  #   write: {table: totals, mode: overwrite}
`;

interface FlowDetails {
  name: string;
  description: string;
  label: string;
}

const BLANK: FlowDetails = { name: "", description: "", label: "" };

function DetailsFields({ value, onChange }: { value: FlowDetails; onChange: (value: FlowDetails) => void }) {
  return (
    <>
      <ManagedNameField value={value.name} onChange={(name) => onChange({ ...value, name })} />
      <TextField
        label="Description"
        value={value.description}
        onChange={(description) => onChange({ ...value, description })}
      />
      <LabelField value={value.label} onChange={(label) => onChange({ ...value, label })} />
    </>
  );
}

export function NewFlowDialog({ onClose }: { onClose: () => void }) {
  const createFlow = useCreateFlow();
  const [details, setDetails] = useState(BLANK);
  return (
    <FormDialog
      title="New flow"
      description="It starts with two sample nodes, for you to replace."
      submitLabel="Create"
      disabled={!details.name.trim()}
      onSubmit={() => createFlow({ ...details, yaml: STARTER })}
      onClose={onClose}
    >
      <DetailsFields value={details} onChange={setDetails} />
    </FormDialog>
  );
}

async function checkFile(file: File) {
  const yaml = await file.text();
  return { yaml, checked: await call(FlowService.method.checkFlow, { parent, yaml }) };
}

export function ImportFlowDialog({ onClose }: { onClose: () => void }) {
  const createFlow = useCreateFlow();
  const [details, setDetails] = useState(BLANK);
  const read = useAction(checkFile, {
    readOnly: true,
    inlineError: true,
    onSuccess: ({ checked }, file) =>
      setDetails({
        name: fullNameOf(checked.flowId) || nameFromFile(file),
        description: checked.description ?? "",
        label: details.label,
      }),
  });
  const { yaml, checked } = read.data ?? {};
  const problems = checked?.problems ?? [];
  const isSound = yaml !== undefined && problems.length === 0;
  return (
    <FormDialog
      title="Import a flow"
      description="Importing registers it. The server keeps the YAML, so the file is not needed afterwards."
      submitLabel="Import"
      disabled={!isSound || !details.name.trim()}
      onSubmit={() => createFlow({ ...details, yaml: yaml ?? "" })}
      onClose={onClose}
    >
      <FileField
        label="YAML file"
        accept=".yaml,.yml"
        hint={isSound && plural(checked?.nodes.length ?? 0, "node")}
        onChange={(file) => (file ? read.mutate(file) : read.reset())}
      />
      <ErrorNotice error={read.error} />
      {problems.length > 0 && (
        <Notice tone="danger" title={`The file has ${plural(problems.length, "mistake")}`}>
          {problems.map(({ line, description }, place) => (
            <p key={place}>
              Line {line}: {description}
            </p>
          ))}
        </Notice>
      )}
      {isSound && <DetailsFields value={details} onChange={setDetails} />}
    </FormDialog>
  );
}
