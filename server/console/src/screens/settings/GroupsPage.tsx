import { UserPlus, Users } from "lucide-react";
import { useState } from "react";
import { IdentityService, type Group } from "@proto/identity_pb";
import { call, lastPart, parent } from "@/api";
import { FormDialog, type TableColumn } from "@/ui";
import { changesBetween, Picker } from "../governance/Picker";
import { choicesOf, useGroups, useUsers } from "./choices";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";

const { createGroup, updateGroup, deleteGroup, addGroupMembers, removeGroupMembers } = IdentityService.method;

const COLUMNS: TableColumn<Group>[] = [
  { header: "Name", width: "25%", cell: ({ name }) => <strong>{lastPart(name)}</strong> },
  {
    header: "Members",
    cell: ({ members }) => members.join(", ") || <span className="muted">None added</span>,
  },
  COMMENT,
];

export function GroupsPage() {
  return (
    <ListPage
      title="Groups"
      noun="group"
      icon={Users}
      description="Users who hold roles and own things together."
      advice="Create a group, add its members, and assign it a role."
      list={useGroups()}
      columns={COLUMNS}
      Editor={GroupEditor}
      moreActions={(group, { show, close }) => [
        {
          label: "Members",
          icon: UserPlus,
          onSelect: () => show(<MembersDialog group={group} onClose={close} />),
        },
      ]}
      consequence="Its members lose the roles that they hold through it."
      onDelete={(request) => call(deleteGroup, request)}
    />
  );
}

function GroupEditor({ saved, onClose }: EditorProps<Group>) {
  const save = (groupId: string, comment: string) =>
    saved
      ? call(updateGroup, { group: { ...saved, comment }, updateMask: { paths: ["comment"] } })
      : call(createGroup, { parent, groupId, group: { comment } });
  return (
    <EditorDialog
      noun="group"
      nameHint="Whoever has this name in their OIDC token’s groups is a member too."
      saved={saved}
      onSubmit={save}
      onClose={onClose}
    />
  );
}

function MembersDialog({ group: { name, members }, onClose }: { group: Group; onClose: () => void }) {
  const users = choicesOf(useUsers());
  const [chosen, setChosen] = useState(new Set(members));
  async function save() {
    const { added, removed } = changesBetween(new Set(members), chosen);
    if (added.length) await call(addGroupMembers, { name, users: added });
    if (removed.length) await call(removeGroupMembers, { name, users: removed });
  }
  return (
    <FormDialog title={`Members of ${lastPart(name)}`} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <Picker
        noun="user"
        choices={users}
        chosen={chosen}
        onChange={setChosen}
        empty="There are no users yet."
      />
    </FormDialog>
  );
}
