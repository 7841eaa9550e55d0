import { KeyRound, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { Privilege } from "@proto/privilege_pb";
import { RoleService, type ObjectGrant } from "@proto/role_pb";
import { call, collectionOf, fullNameOf, lastPart, parent, useAction, useAll, type List } from "@/api";
import {
  Badge,
  Button,
  DataTable,
  Dialog,
  EmptyState,
  ErrorNotice,
  IconButton,
  SelectField,
  type TableColumn,
} from "@/ui";
import styles from "./governance.module.css";

type Word = keyof typeof Privilege;

const ON_ASSETS: Record<string, Word[]> = {
  tables: ["SELECT_TABLE", "MODIFY_TABLE"],
  views: ["SELECT_VIEW"],
  filesets: ["READ_FILESET", "WRITE_FILESET"],
  volumes: ["READ_FILESET", "WRITE_FILESET"],
  topics: ["CONSUME_TOPIC", "PRODUCE_TOPIC"],
  models: ["USE_MODEL", "LINK_MODEL_VERSION"],
  functions: ["EXECUTE_FUNCTION", "MODIFY_FUNCTION"],
  flows: ["RUN_FLOW", "VIEW_RUNS"],
  artifacts: ["READ_ARTIFACT", "PUBLISH_ARTIFACT"],
};
const ON_SCHEMAS: Word[] = [
  "USE_SCHEMA",
  ...new Set(Object.values(ON_ASSETS).flat()),
  "CREATE_SCHEMA",
  "CREATE_TABLE",
  "CREATE_VIEW",
  "CREATE_FILESET",
  "CREATE_TOPIC",
  "CREATE_FLOW",
  "REGISTER_MODEL",
  "REGISTER_FUNCTION",
];
/** What the form offers. The server decides what may be granted. */
export const OFFERED: Record<string, Word[]> = {
  ...ON_ASSETS,
  catalogs: ["USE_CATALOG", ...ON_SCHEMAS],
  schemas: ON_SCHEMAS,
  buckets: ["VIEW_BUCKET"],
  jobs: ["VIEW_JOB", "REPORT_LINEAGE"],
};

export function GrantsDialog({
  object,
  grants,
  onClose,
}: {
  object: string;
  grants: List<ObjectGrant>;
  onClose: () => void;
}) {
  const revoke = useAction(
    ({ role, grant }: ObjectGrant) =>
      call(RoleService.method.changeRoleGrants, { name: role, removals: grant && [grant] }),
    { inlineError: true },
  );
  const privilegeOf = ({ grant }: ObjectGrant) => Privilege[grant?.privilege ?? Privilege.UNSPECIFIED];
  const columns: TableColumn<ObjectGrant>[] = [
    { header: "Role", cell: ({ role }) => lastPart(role) },
    { header: "Privilege", cell: (row) => <code>{privilegeOf(row)}</code> },
    {
      header: "Effect",
      width: 90,
      cell: ({ grant }) => (
        <Badge tone={grant?.deny ? "danger" : "success"}>{grant?.deny ? "Deny" : "Allow"}</Badge>
      ),
    },
    {
      header: "Given on",
      cell: ({ grant }) => <span className="muted">{grant?.fullName}</span>,
    },
    {
      header: "Revoke",
      hideHeader: true,
      width: 50,
      cell: (row) =>
        !row.inherited && (
          <IconButton
            size="small"
            icon={X}
            label={`Revoke ${privilegeOf(row)} from ${lastPart(row.role)}`}
            onClick={() => revoke.mutate(row)}
          />
        ),
    },
  ];
  return (
    <Dialog
      size="wide"
      title={`Grants on ${fullNameOf(object)}`}
      description="A grant reaches everything beneath its object, and a denial wins over every grant."
      footer={<Button onClick={onClose}>Done</Button>}
      onClose={onClose}
    >
      <GrantForm object={object} />
      <ErrorNotice error={revoke.error} />
      <DataTable
        label="Grants"
        columns={columns}
        list={grants}
        rowKey={({ role, grant }) => [role, grant?.object, grant?.privilege, grant?.deny].join()}
        empty={
          <EmptyState icon={KeyRound} title="No grants">
            Only its owners and the administrator can reach it.
          </EmptyState>
        }
      />
    </Dialog>
  );
}

function GrantForm({ object }: { object: string }) {
  const roles = useAll(RoleService.method.listRoles, { parent }, (page) => page.roles);
  const offered: Word[] = [...(OFFERED[collectionOf(object)] ?? []), "ANNOTATE", "MANAGE_GRANTS", "ALL"];
  const [pickedRole, setRole] = useState<string>();
  const [privilege, setPrivilege] = useState(offered[0] ?? "ALL");
  const [effect, setEffect] = useState("Allow");
  const role = pickedRole ?? roles.items[0]?.name ?? "";
  const add = useAction(
    () =>
      call(RoleService.method.changeRoleGrants, {
        name: role,
        additions: [{ object, privilege: Privilege[privilege], deny: effect === "Deny" }],
      }),
    { inlineError: true },
  );
  if (!role && !roles.isLoading && !roles.error) {
    return (
      <p className="muted">
        Grants are held by roles, and there are none yet.{" "}
        <Link to="/settings/roles">Create one in Settings.</Link>
      </p>
    );
  }
  return (
    <>
      <div className={styles.grantForm}>
        <SelectField
          label="Role"
          value={role}
          options={roles.items.map(({ name }) => ({ value: name, label: lastPart(name) }))}
          onChange={setRole}
        />
        <SelectField
          label="Privilege"
          value={privilege}
          options={offered.map((value) => ({ value, label: value }))}
          onChange={setPrivilege}
        />
        <SelectField
          label="Effect"
          value={effect}
          options={["Allow", "Deny"].map((value) => ({ value, label: value }))}
          onChange={setEffect}
        />
        <Button variant="primary" busy={add.isPending} disabled={!role} onClick={() => add.mutate()}>
          Add grant
        </Button>
      </div>
      <ErrorNotice error={add.error ?? roles.error} />
    </>
  );
}
