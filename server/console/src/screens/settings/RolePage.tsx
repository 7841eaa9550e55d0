import { KeyRound, Plus, ShieldCheck, User, UserPlus, Users, X } from "lucide-react";
import { useState } from "react";
import { useParams } from "react-router";
import { Privilege } from "@proto/privilege_pb";
import { RoleService, type Grant, type Role } from "@proto/role_pb";
import { call, collectionOf, lastPart, resourceName, useAction, useAll, useRpc } from "@/api";
import {
  Badge,
  Button,
  Card,
  DataTable,
  EmptyState,
  ErrorNotice,
  FormDialog,
  IconButton,
  Loaded,
  Loading,
  Notice,
  Page,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { changesBetween, Picker } from "../governance/Picker";
import { choicesOf, useGroups, useUsers } from "./choices";
import { GrantDialog, objectKind } from "./GrantDialog";

const { getRole, changeRoleGrants, listRoleHolders, assignRole, unassignRole } = RoleService.method;

export function RolePage() {
  const { id = "" } = useParams();
  const query = useRpc(getRole, { name: resourceName("roles", id) });
  return (
    <Page
      title={id}
      icon={ShieldCheck}
      crumbs={[{ label: "Roles", to: "/settings/roles" }]}
      description={query.data?.comment}
    >
      <Loaded query={query}>
        {(role) => (
          <>
            <Holders name={role.name} />
            <Grants role={role} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Grants({ role: { name, grants, hasHiddenGrants } }: { role: Role }) {
  const dialog = useDialog();
  const revoke = useAction((grant: Grant) => call(changeRoleGrants, { name, removals: [grant] }));
  const add = (
    <Button
      size="small"
      icon={Plus}
      onClick={() => dialog.show(<GrantDialog role={name} onClose={dialog.close} />)}
    >
      Add grants
    </Button>
  );
  return (
    <>
      <Card flush title="Grants" actions={add}>
        <DataTable
          label="Grants"
          rows={grants}
          rowKey={({ object, privilege, deny }) => [object, privilege, deny].join()}
          columns={[
            { header: "On", cell: ({ fullName }) => fullName },
            { header: "Kind", width: 120, cell: ({ object }) => objectKind(collectionOf(object)) },
            { header: "Privilege", cell: ({ privilege }) => <code>{Privilege[privilege]}</code> },
            {
              header: "Effect",
              width: 90,
              cell: ({ deny }) => <Badge tone={deny ? "danger" : "success"}>{deny ? "Deny" : "Allow"}</Badge>,
            },
            {
              header: "Revoke",
              hideHeader: true,
              width: 52,
              cell: (grant) => (
                <IconButton
                  size="small"
                  icon={X}
                  label={`Revoke ${Privilege[grant.privilege]} on ${grant.fullName}`}
                  onClick={() => revoke.mutate(grant)}
                />
              ),
            },
          ]}
          empty={
            <EmptyState icon={KeyRound} title="No grants">
              To read a catalog’s tables, grant USE_CATALOG, USE_SCHEMA and SELECT_TABLE on it.
            </EmptyState>
          }
        />
      </Card>
      {hasHiddenGrants && <Notice>It also has grants on objects that you may not see.</Notice>}
      {dialog.shown}
    </>
  );
}

function Holders({ name }: { name: string }) {
  const dialog = useDialog();
  const list = useAll(listRoleHolders, { parent: name }, (page) => page.holders);
  const holders = list.items.map(({ name }) => name);
  const change = (
    <Button
      size="small"
      icon={UserPlus}
      disabled={list.isLoading}
      onClick={() => dialog.show(<HoldersDialog name={name} holders={holders} onClose={dialog.close} />)}
    >
      Assign
    </Button>
  );
  return (
    <Card title="Holders" actions={change}>
      <ErrorNotice error={list.error} onRetry={list.refetch} />
      {list.isLoading ? (
        <Loading />
      ) : (
        <div className="row wrap">
          {holders.map((holder) => (
            <Badge key={holder} icon={collectionOf(holder) === "groups" ? Users : User}>
              {lastPart(holder)}
            </Badge>
          ))}
          {holders.length === 0 && !list.error && (
            <span className="muted">No user or group holds it yet.</span>
          )}
        </div>
      )}
      {dialog.shown}
    </Card>
  );
}

function HoldersDialog({ name, holders, onClose }: { name: string; holders: string[]; onClose: () => void }) {
  const [chosen, setChosen] = useState(new Set(holders));
  const lists = { groups: choicesOf(useGroups()), users: choicesOf(useUsers()) };
  async function save() {
    const { added, removed } = changesBetween(new Set(holders), chosen);
    if (added.length) await call(assignRole, { name, holders: added });
    if (removed.length) await call(unassignRole, { name, holders: removed });
  }
  const picker = (collection: keyof typeof lists, noun: string) => {
    const isOwn = (holder: string) => collectionOf(holder) === collection;
    const others = [...chosen].filter((holder) => !isOwn(holder));
    return (
      <Picker
        noun={noun}
        choices={lists[collection]}
        chosen={new Set([...chosen].filter(isOwn).map(lastPart))}
        onChange={(ids) =>
          setChosen(new Set([...others, ...Array.from(ids, (id) => resourceName(collection, id))]))
        }
        empty={`There are no ${collection} yet.`}
      />
    );
  };
  return (
    <FormDialog title={`Who holds ${lastPart(name)}`} submitLabel="Save" onSubmit={save} onClose={onClose}>
      <div className="columns">
        {picker("groups", "group")}
        {picker("users", "user")}
      </div>
    </FormDialog>
  );
}
