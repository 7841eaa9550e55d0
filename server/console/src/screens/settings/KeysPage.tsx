import { timestampDate, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Ban, KeyRound } from "lucide-react";
import { useRef, useState } from "react";
import { IdentityService, type ApiKey } from "@proto/identity_pb";
import { Privilege } from "@proto/privilege_pb";
import { call, lastPart, parent, parentOf, resourceName, useAll, useIdentity } from "@/api";
import {
  Badge,
  Button,
  CodeBlock,
  ConfirmDialog,
  Dialog,
  Notice,
  RelativeTime,
  SelectField,
  type TableColumn,
} from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { Picker } from "../governance/Picker";
import { LabelField } from "../items/name-fields";
import { privilegeChoices, privilegesOf, useUsers } from "./choices";
import { EditorDialog } from "./EditorDialog";
import { ListPage, type EditorProps } from "./ListPage";

const { listApiKeys, createApiKey, revokeApiKey, deleteApiKey } = IdentityService.method;

const DAY = 86_400_000;
const LIFETIMES = [1, 7, 30, 90, 365, 0].map((value) => ({
  value,
  label: value === 0 ? "Never" : value === 1 ? "In a day" : `In ${value} days`,
}));

function statusOf({ revokeTime, expireTime }: ApiKey) {
  if (revokeTime) return <Badge tone="danger">Revoked</Badge>;
  const hasExpired = expireTime && timestampDate(expireTime) < new Date();
  return hasExpired ? <Badge>Expired</Badge> : <Badge tone="success">Active</Badge>;
}

function scopeOf({ privileges, label }: ApiKey): string {
  const limits = [label && `Label ${label}`, ...privileges.map((privilege) => Privilege[privilege])];
  return limits.filter(Boolean).join(", ") || "All that its user may";
}

const COLUMNS: TableColumn<ApiKey>[] = [
  { header: "Name", cell: ({ name, comment }) => <strong title={comment}>{lastPart(name)}</strong> },
  { header: "User", cell: ({ name }) => lastPart(parentOf(name)) },
  { header: "Good for", width: "24%", wrap: true, cell: scopeOf },
  { header: "Made by", width: 100, cell: ({ audit }) => audit?.creator },
  {
    header: "Expires",
    width: 115,
    cell: ({ expireTime }) => <RelativeTime time={expireTime} fallback="Never" />,
  },
  { header: "Status", width: 95, cell: statusOf },
];

export function KeysPage() {
  const revoke = (name: string, onClose: () => void) => (
    <ConfirmDialog
      title={`Revoke ${lastPart(name)}?`}
      description="It stops working within a second, for good. Its record stays."
      submitLabel="Revoke key"
      onSubmit={() => call(revokeApiKey, { name })}
      onClose={onClose}
    />
  );
  return (
    <ListPage
      fixed
      title="API keys"
      noun="key"
      icon={KeyRound}
      description="Tokens that sign in as a user, here or from a script."
      advice="A key belongs to a user, and can do no more than they can."
      list={useAll(listApiKeys, { parent }, (page) => page.apiKeys)}
      columns={COLUMNS}
      Editor={KeyEditor}
      moreActions={({ name, revokeTime }, { show, close }) => [
        !revokeTime && { label: "Revoke", icon: Ban, onSelect: () => show(revoke(name, close)) },
      ]}
      consequence="It stops working, and its name is free again."
      onDelete={(request) => call(deleteApiKey, request)}
    />
  );
}

function KeyEditor({ onClose }: EditorProps<ApiKey>) {
  const users = useUsers();
  const self = resourceName("users", useIdentity().user);
  const [picked, setPicked] = useState<string>();
  const [days, setDays] = useState(90);
  const [label, setLabel] = useState("");
  const [privileges, setPrivileges] = useState(new Set<string>());
  const made = useRef<ApiKey>(undefined);
  const [shown, setShown] = useState<ApiKey>();
  const user = picked ?? (users.items.some(({ name }) => name === self) ? self : "");

  async function save(apiKeyId: string, comment: string) {
    const expireTime = days ? timestampFromMs(Date.now() + days * DAY) : undefined;
    const apiKey = { comment, label, expireTime, privileges: privilegesOf(privileges) };
    made.current = await call(createApiKey, { parent: user, apiKeyId, apiKey });
  }

  // The form closes by itself once the key is made, and the token then takes its place.
  const closeForm = () => (made.current ? setShown(made.current) : onClose());

  if (shown) return <TokenDialog made={shown} onClose={onClose} />;
  return (
    <EditorDialog noun="key" saved={undefined} onSubmit={save} onClose={closeForm}>
      <div className="columns">
        <SelectField
          label="User"
          required
          hint={!users.isLoading && users.items.length === 0 && "Create a user first."}
          value={user}
          options={[
            { value: "", label: "Choose a user" },
            ...users.items.map(({ name }) => ({ value: name, label: lastPart(name) })),
          ]}
          onChange={setPicked}
        />
        <SelectField label="Expires" value={days} options={LIFETIMES} onChange={setDays} />
      </div>
      <Disclosure title="Narrow what it may do">
        <p className="muted">
          With privileges chosen, the key is good for no other. It gains none that its user lacks.
        </p>
        <Picker
          noun="privilege"
          choices={privilegeChoices()}
          chosen={privileges}
          onChange={setPrivileges}
          empty=""
        />
        <LabelField
          placeholder="Any"
          hint="With a label, the key is good only for its items."
          value={label}
          onChange={setLabel}
        />
      </Disclosure>
    </EditorDialog>
  );
}

function TokenDialog({ made, onClose }: { made: ApiKey; onClose: () => void }) {
  return (
    <Dialog
      title={`The token of ${lastPart(made.name)}`}
      onClose={onClose}
      footer={
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      }
    >
      <Notice tone="warning">Copy it now. Tarn keeps only its hash, and cannot show it again.</Notice>
      <CodeBlock label="Token">{made.token}</CodeBlock>
    </Dialog>
  );
}
