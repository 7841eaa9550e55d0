import { Pencil, ShieldCheck, Tag, User, Users } from "lucide-react";
import { useState, type ReactNode } from "react";
import { PolicyService } from "@proto/policy_pb";
import { AccessService, RoleService } from "@proto/role_pb";
import { TagService } from "@proto/tag_pb";
import { Code, hasCode, lastPart, messageOf, useAll, useRpc } from "@/api";
import { Badge, IconButton } from "@/ui";
import styles from "./governance.module.css";
import { GrantsDialog } from "./GrantsDialog";
import { OwnerDialog } from "./OwnerDialog";
import { PoliciesDialog } from "./PoliciesDialog";
import { TagsDialog } from "./TagDialogs";

const MOST_ROLES = 4;

/** An object's owner, grants, tags and policies, each with its editor. */
export function Governance({ object }: { object: string }) {
  return (
    <div className={styles.strip}>
      <Owner object={object} />
      <Grants object={object} />
      <Tags object={object} />
      <Policies object={object} />
    </div>
  );
}

interface CellProps {
  label: string;
  state: { isLoading: boolean; error: Error | null };
  badges: ReactNode[];
  editor: (close: () => void) => ReactNode;
}

function Cell({ label, state: { isLoading, error }, badges, editor }: CellProps) {
  const [isEditing, setEditing] = useState(false);
  const problem = error && (
    <span className="muted" title={messageOf(error)}>
      {hasCode(error, Code.PermissionDenied) ? "Not yours to see" : "Cannot be read"}
    </span>
  );
  return (
    <div className={styles.cell} role="group" aria-label={label} aria-busy={isLoading}>
      <div className={styles.heading}>
        {label}
        {!isLoading && !error && (
          <IconButton
            size="small"
            icon={Pencil}
            label={`Edit ${label.toLowerCase()}`}
            onClick={() => setEditing(true)}
          />
        )}
      </div>
      <div className={styles.badges}>
        {problem ?? (badges.length > 0 ? badges : !isLoading && <span className="muted">None</span>)}
        {isEditing && editor(() => setEditing(false))}
      </div>
    </div>
  );
}

/** What is on the object itself stands out from what it inherits. */
function look(inheritedFrom: string | false | undefined) {
  return inheritedFrom ? { title: `Inherited from ${inheritedFrom}` } : { tone: "accent" as const };
}

function Owner({ object }: { object: string }) {
  const query = useRpc(AccessService.method.getOwner, { object });
  const { owner = "", inherited, scopeFullName } = query.data ?? {};
  const badge = (
    <Badge key={owner} icon={owner.includes("/groups/") ? Users : User} {...look(inherited && scopeFullName)}>
      {lastPart(owner)}
    </Badge>
  );
  return (
    <Cell
      label="Owner"
      state={query}
      badges={owner ? [badge] : []}
      editor={(close) => <OwnerDialog object={object} current={inherited ? "" : owner} onClose={close} />}
    />
  );
}

function Grants({ object }: { object: string }) {
  const grants = useAll(RoleService.method.listObjectGrants, { object }, (page) => page.grants);
  const roles = [...new Set(grants.items.map(({ role }) => role))];
  const badges = roles.slice(0, MOST_ROLES).map((role) => {
    const held = grants.items.filter((grant) => grant.role === role);
    const isDenied = held.some(({ grant }) => grant?.deny);
    const from = held.every(({ inherited }) => inherited) && held[0]?.grant?.fullName;
    return (
      <Badge key={role} {...look(from)} {...(isDenied && { tone: "danger" })}>
        {lastPart(role)}
        {isDenied && " (denial)"}
      </Badge>
    );
  });
  if (roles.length > MOST_ROLES) badges.push(<Badge key="">+{roles.length - MOST_ROLES}</Badge>);
  return (
    <Cell
      label="Grants"
      state={grants}
      badges={badges}
      editor={(close) => <GrantsDialog object={object} grants={grants} onClose={close} />}
    />
  );
}

function Tags({ object }: { object: string }) {
  const tags = useAll(TagService.method.listObjectTags, { name: object }, (page) =>
    page.tags.filter(({ column }) => !column),
  );
  const badges = tags.items.map(({ tag, inheritedFrom }) => (
    <Badge key={tag} icon={Tag} {...look(inheritedFrom)}>
      {tag}
    </Badge>
  ));
  return (
    <Cell
      label="Tags"
      state={tags}
      badges={badges}
      editor={(close) => <TagsDialog target={{ object }} applied={tags.items} onClose={close} />}
    />
  );
}

function Policies({ object }: { object: string }) {
  const policies = useAll(PolicyService.method.listObjectPolicies, { name: object }, (page) => page.policies);
  const badges = policies.items.map(({ policy, inheritedFrom }) => (
    <Badge key={policy?.name} icon={ShieldCheck} {...look(inheritedFrom)}>
      {lastPart(policy?.name ?? "")}
      {policy?.disabled && " (disabled)"}
    </Badge>
  ));
  return (
    <Cell
      label="Policies"
      state={policies}
      badges={badges}
      editor={(close) => <PoliciesDialog object={object} applied={policies.items} onClose={close} />}
    />
  );
}
