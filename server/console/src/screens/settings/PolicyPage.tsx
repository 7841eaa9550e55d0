import { useQuery } from "@tanstack/react-query";
import { BookLock, CircleCheck, X } from "lucide-react";
import { useParams } from "react-router";
import type { ObjectReference } from "@proto/asset_pb";
import { PolicyService, PolicyType, type PolicyViolation } from "@proto/policy_pb";
import { call, parent, resourceName, stream, useAction, usePaged, useRpc } from "@/api";
import {
  Badge,
  DataTable,
  EmptyState,
  Facts,
  IconButton,
  kindOf,
  Loaded,
  Page,
  plural,
  ResourceLink,
  Tabs,
  type TableColumn,
} from "@/ui";
import { explain, kindsOf } from "./policy-types";

const { getPolicy, listPolicyObjects, detachPolicies, checkPolicies } = PolicyService.method;

export function PolicyPage() {
  const { id = "" } = useParams();
  const name = resourceName("policies", id);
  const query = useRpc(getPolicy, { name });
  return (
    <Page
      fill
      title={id}
      icon={BookLock}
      crumbs={[{ label: "Policies", to: "/settings/policies" }]}
      badges={query.data?.disabled && <Badge>Disabled</Badge>}
      description={query.data?.comment}
    >
      <Loaded query={query}>
        {(policy) => (
          <>
            <Facts
              entries={[
                ["Type", explain(policy.type).label],
                ["Applies to", kindsOf(policy)],
                ["Content", <code className="prose">{policy.content || "{}"}</code>],
              ]}
            />
            <Tabs
              fill
              label="Policy"
              tabs={[
                { id: "objects", label: "Attached to", content: <Objects policy={id} name={name} /> },
                policy.type !== PolicyType.CUSTOM &&
                  !policy.disabled && {
                    id: "check",
                    label: "Violations",
                    content: <Violations policy={id} />,
                  },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Objects({ policy, name }: { policy: string; name: string }) {
  const list = usePaged(listPolicyObjects, { name }, (page) => page.objects);
  const detach = useAction((object: string) =>
    call(detachPolicies, { parent, policies: [policy], objects: [object] }),
  );
  const columns: TableColumn<ObjectReference>[] = [
    { header: "Object", cell: ({ name }) => <ResourceLink name={name} /> },
    { header: "Kind", width: 110, cell: ({ name }) => kindOf(name).label },
    {
      header: "Detach",
      hideHeader: true,
      width: 52,
      cell: ({ name, fullName }) => (
        <IconButton
          size="small"
          icon={X}
          label={`Detach from ${fullName}`}
          onClick={() => detach.mutate(name)}
        />
      ),
    },
  ];
  const empty = (
    <EmptyState icon={BookLock} title="It is on nothing yet">
      Attach it to a catalog, a schema or an asset in Explore.
    </EmptyState>
  );
  return (
    <DataTable
      fill
      label="Objects with the policy"
      list={list}
      rowKey={({ id }) => id}
      columns={columns}
      empty={empty}
    />
  );
}

async function check(policy: string, signal: AbortSignal) {
  const found = { violations: [] as PolicyViolation[], checked: 0 };
  for await (const { violations, checkedCount } of stream(
    checkPolicies,
    { parent, policies: [policy] },
    signal,
  )) {
    found.violations.push(...violations);
    found.checked += checkedCount;
  }
  return found;
}

function Violations({ policy }: { policy: string }) {
  const query = useQuery({
    queryKey: ["violations", policy],
    queryFn: ({ signal }) => check(policy, signal),
  });
  return (
    <Loaded query={query}>
      {({ violations, checked }) => (
        <>
          <p className="muted">
            {plural(violations.length, "violation")} among {plural(checked, "object")} in the index.
          </p>
          <DataTable
            fill
            label="Violations"
            rows={violations}
            rowKey={({ object }) => object?.id ?? ""}
            columns={[
              { header: "Object", cell: ({ object }) => <ResourceLink name={object?.name ?? ""} /> },
              { header: "Problem", wrap: true, cell: ({ problem }) => problem },
            ]}
            empty={<EmptyState icon={CircleCheck} title="Nothing breaks this policy" />}
          />
        </>
      )}
    </Loaded>
  );
}
