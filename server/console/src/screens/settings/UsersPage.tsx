import { Ban, Bot, CirclePlay, User as UserIcon } from "lucide-react";
import { useState } from "react";
import { IdentityService, type User } from "@proto/identity_pb";
import { call, lastPart, parent, useAction } from "@/api";
import { Badge, Checkbox, type TableColumn } from "@/ui";
import { useUsers } from "./choices";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";

const { createUser, updateUser, deleteUser } = IdentityService.method;

const COLUMNS: TableColumn<User>[] = [
  {
    header: "Name",
    cell: ({ name, serviceAccount }) => (
      <span className="row">
        {serviceAccount ? <Bot className="muted" /> : <UserIcon className="muted" />}
        <strong className="truncate">{lastPart(name)}</strong>
      </span>
    ),
  },
  {
    header: "Type",
    width: 135,
    cell: ({ serviceAccount }) => (serviceAccount ? "Service account" : "Person"),
  },
  { header: "Groups", cell: ({ groups }) => groups.join(", ") },
  COMMENT,
  {
    header: "Status",
    width: 100,
    cell: ({ disabled }) => (disabled ? <Badge>Disabled</Badge> : <Badge tone="success">Active</Badge>),
  },
];

export function UsersPage() {
  const toggle = useAction(({ name, disabled }: User) =>
    call(updateUser, { user: { name, disabled: !disabled }, updateMask: { paths: ["disabled"] } }),
  );
  return (
    <ListPage
      title="Users"
      noun="user"
      icon={UserIcon}
      description="The people and service accounts of this metalake."
      advice="Create a user, give them a role, and make them a key to sign in with."
      list={useUsers()}
      columns={COLUMNS}
      Editor={UserEditor}
      moreActions={(user) => [
        {
          label: user.disabled ? "Enable" : "Disable",
          icon: user.disabled ? CirclePlay : Ban,
          onSelect: () => toggle.mutate(user),
        },
      ]}
      consequence="Their keys are deleted too. To keep out someone who signs in through a group, disable them instead."
      onDelete={(request) => call(deleteUser, request)}
    />
  );
}

function UserEditor({ saved, onClose }: EditorProps<User>) {
  const [serviceAccount, setServiceAccount] = useState(false);
  const save = (userId: string, comment: string) =>
    saved
      ? call(updateUser, { user: { ...saved, comment }, updateMask: { paths: ["comment"] } })
      : call(createUser, { parent, userId, user: { comment, serviceAccount } });
  return (
    <EditorDialog
      noun="user"
      nameHint="For someone who signs in through OIDC, their token’s user claim."
      saved={saved}
      onSubmit={save}
      onClose={onClose}
    >
      {!saved && (
        <Checkbox
          label="Service account"
          hint="It signs in with keys alone. This cannot be changed later."
          checked={serviceAccount}
          onChange={setServiceAccount}
        />
      )}
    </EditorDialog>
  );
}
