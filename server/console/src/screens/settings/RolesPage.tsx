import { ShieldCheck } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { RoleService, type Role } from "@proto/role_pb";
import { call, lastPart, parent, useAll } from "@/api";
import { plural, type TableColumn } from "@/ui";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";
import { settingsPath } from "./paths";

const { listRoles, createRole, updateRole, deleteRole } = RoleService.method;

function grantsOf({ grants }: Role): string {
  const denials = grants.filter(({ deny }) => deny).length;
  return plural(grants.length - denials, "grant") + (denials ? `, ${plural(denials, "denial")}` : "");
}

const COLUMNS: TableColumn<Role>[] = [
  { header: "Name", width: "25%", cell: ({ name }) => <Link to={settingsPath(name)}>{lastPart(name)}</Link> },
  { header: "Holds", width: 190, cell: grantsOf },
  COMMENT,
];

export function RolesPage() {
  return (
    <ListPage
      title="Roles"
      noun="role"
      icon={ShieldCheck}
      description="Roles hold grants and denials. Users and groups hold roles."
      advice="A member may do nothing until a role or ownership allows it."
      list={useAll(listRoles, { parent }, (page) => page.roles)}
      columns={COLUMNS}
      Editor={RoleEditor}
      consequence="Its holders lose its grants, and are freed of its denials."
      onDelete={(request) => call(deleteRole, request)}
    />
  );
}

function RoleEditor({ saved, onClose }: EditorProps<Role>) {
  const navigate = useNavigate();
  async function save(roleId: string, comment: string) {
    if (!saved)
      return navigate(settingsPath((await call(createRole, { parent, roleId, role: { comment } })).name));
    const role = { name: saved.name, etag: saved.etag, comment };
    await call(updateRole, { role, updateMask: { paths: ["comment"] } });
  }
  return <EditorDialog noun="role" saved={saved} onSubmit={save} onClose={onClose} />;
}
