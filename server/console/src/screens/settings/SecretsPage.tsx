import { LockKeyhole } from "lucide-react";
import { useState } from "react";
import { SecretService, type Secret } from "@proto/secret_pb";
import { call, lastPart, parent, useAll } from "@/api";
import { RelativeTime, type TableColumn } from "@/ui";
import { mapOfPairs, PairsField, type Pair } from "@/ui/PairsField";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";

const { listSecrets, createSecret, updateSecret, deleteSecret } = SecretService.method;

const COLUMNS: TableColumn<Secret>[] = [
  { header: "Name", cell: ({ name }) => <strong>{lastPart(name)}</strong> },
  { header: "Keys", cell: ({ properties }) => <code>{Object.keys(properties).sort().join(", ")}</code> },
  COMMENT,
  {
    header: "Changed",
    width: 130,
    cell: ({ audit }) => <RelativeTime time={audit?.updateTime ?? audit?.createTime} />,
  },
];

export function SecretsPage() {
  return (
    <ListPage
      title="Secrets"
      noun="secret"
      icon={LockKeyhole}
      description="Values that can be written and used, but never read."
      advice="Keep a password here, and choose it in a catalog’s or a model’s form. It is then rotated in one place."
      list={useAll(listSecrets, { parent }, (page) => page.secrets)}
      columns={COLUMNS}
      Editor={SecretEditor}
      consequence="Its values cannot be brought back. Taps and pipelines that name it will fail."
      onDelete={(request) => call(deleteSecret, request)}
    />
  );
}

function SecretEditor({ saved, onClose }: EditorProps<Secret>) {
  const [pairs, setPairs] = useState<Pair[]>(saved ? Object.entries(saved.properties).sort() : [["", ""]]);
  const properties = mapOfPairs(pairs);
  const save = (secretId: string, comment: string) =>
    saved
      ? call(updateSecret, { secret: { ...saved, comment, properties }, updateMask: { paths: ["*"] } })
      : call(createSecret, { parent, secretId, secret: { comment, properties } });
  return (
    <EditorDialog
      noun="secret"
      description={saved && "A value that you leave alone is kept."}
      nameHint="Letters, digits, _ and -."
      saved={saved}
      onSubmit={save}
      onClose={onClose}
    >
      <PairsField secret noun="key" pairs={pairs} onChange={setPairs} />
    </EditorDialog>
  );
}
