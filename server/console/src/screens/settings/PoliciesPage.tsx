import { Ban, BookLock, CirclePlay } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { PolicyService, type Policy } from "@proto/policy_pb";
import { call, lastPart, parent, useAction, useAll } from "@/api";
import { Badge, Checkbox, SelectField, sentenceCase, TextArea, toggled, type TableColumn } from "@/ui";
import { EditorDialog } from "./EditorDialog";
import { COMMENT, ListPage, type EditorProps } from "./ListPage";
import { settingsPath } from "./paths";
import { explain, kindsOf, POLICY_TYPES } from "./policy-types";
import styles from "./settings.module.css";

const { listPolicies, createPolicy, updatePolicy, renamePolicy, deletePolicy } = PolicyService.method;

const KINDS = [
  "catalog",
  "schema",
  "table",
  "view",
  "volume",
  "fileset",
  "topic",
  "function",
  "model",
  "flow",
  "artifact",
  "bucket",
  "job",
];

const COLUMNS: TableColumn<Policy>[] = [
  { header: "Name", cell: ({ name }) => <Link to={settingsPath(name)}>{lastPart(name)}</Link> },
  { header: "Type", width: 175, cell: ({ type }) => explain(type).label },
  { header: "Applies to", cell: kindsOf },
  COMMENT,
  {
    header: "Status",
    width: 100,
    cell: ({ disabled }) => (disabled ? <Badge>Disabled</Badge> : <Badge tone="success">Enabled</Badge>),
  },
];

export function PoliciesPage() {
  const toggle = useAction(({ name, disabled }: Policy) =>
    call(updatePolicy, { policy: { name, disabled: !disabled }, updateMask: { paths: ["disabled"] } }),
  );
  return (
    <ListPage
      title="Policies"
      noun="policy"
      icon={BookLock}
      description="Rules on catalogs, schemas and assets, which reach everything beneath them."
      advice="Require owners, descriptions, tags or a naming pattern, and attach the policy in Explore."
      list={useAll(listPolicies, { parent }, (page) => page.policies)}
      columns={COLUMNS}
      Editor={PolicyEditor}
      moreActions={(policy) => [
        {
          label: policy.disabled ? "Enable" : "Disable",
          icon: policy.disabled ? CirclePlay : Ban,
          onSelect: () => toggle.mutate(policy),
        },
      ]}
      consequence="It is taken off everything that it is on."
      onDelete={(request) => call(deletePolicy, request)}
    />
  );
}

function PolicyEditor({ saved, onClose }: EditorProps<Policy>) {
  const [type, setType] = useState(saved?.type ?? POLICY_TYPES[0].type);
  const [content, setContent] = useState(saved?.content ?? explain(type).example);
  const [kinds, setKinds] = useState(new Set(saved?.kinds));
  const [etag, setEtag] = useState(saved?.etag);
  async function save(policyId: string, comment: string) {
    const policy = { type, content, comment, kinds: [...kinds] };
    if (!saved) return call(createPolicy, { parent, policyId, policy });
    const { name } = saved;
    const updateMask = { paths: Object.keys(policy) };
    const updated = await call(updatePolicy, { policy: { ...policy, name, etag }, updateMask });
    // If the new name is refused, the next try starts from here.
    setEtag(updated.etag);
    return policyId === lastPart(name) ? updated : call(renamePolicy, { name, newPolicyId: policyId });
  }
  return (
    <EditorDialog renames noun="policy" saved={saved} onSubmit={save} onClose={onClose}>
      <SelectField
        label="Type"
        value={type}
        options={POLICY_TYPES.map(({ type, label }) => ({ value: type, label }))}
        onChange={(chosen) => {
          setType(chosen);
          setContent(explain(chosen).example);
        }}
      />
      <TextArea
        label="Content"
        mono
        rows={2}
        hint={explain(type).hint}
        value={content}
        onChange={setContent}
      />
      <fieldset className={styles.fieldset}>
        <legend>
          Applies to {kinds.size === 0 && <span className="muted">every kind, unless you choose some</span>}
        </legend>
        <div className={styles.kinds}>
          {KINDS.map((kind) => (
            <Checkbox
              key={kind}
              label={sentenceCase(kind)}
              checked={kinds.has(kind)}
              onChange={() => setKinds(toggled(kinds, kind))}
            />
          ))}
        </div>
      </fieldset>
    </EditorDialog>
  );
}
