import { Database, Folder, Plus, Settings2 } from "lucide-react";
import { useState } from "react";
import { View } from "@proto/asset_pb";
import { Capability } from "@proto/provider_pb";
import type { Schema } from "@proto/schema_pb";
import { lastPart } from "@/api";
import { paths } from "@/app/paths";
import { Badge, Button, EmptyState, LinkButton, Page, ResourceLink, type TableColumn } from "@/ui";
import { Description } from "../governance/Description";
import { Governance } from "../governance/Governance";
import { TagBadges } from "../governance/TagBadges";
import { CatalogTrouble } from "./CatalogList";
import { crumbsTo, useSource } from "./catalogs";
import { Contents, usePageSize } from "./Contents";
import { CreateSchemaDialog } from "./CreateSchemaDialog";
import { LiveSwitch } from "./LiveSwitch";
import { useLive, useSchemas } from "./views";

export function CatalogPage({ name }: { name: string }) {
  const { catalog, provider, isManaged } = useSource(name);
  const schemas = useSchemas(name, usePageSize());
  const { keep } = useLive();
  const [isCreating, setCreating] = useState(false);
  const view = schemas.firstPage?.view;
  const isReadOnly = catalog?.properties["read-only"] === "true";
  const canCreate = catalog?.inUse && !isReadOnly && provider?.schemaCapabilities.includes(Capability.CREATE);

  const columns: (TableColumn<Schema> | false)[] = [
    {
      header: "Schema",
      cell: (schema) => (
        <ResourceLink name={schema.name} to={keep(paths.explore(schema.name))}>
          {schema.path.join(".")}
        </ResourceLink>
      ),
    },
    {
      header: "Description",
      cell: ({ index, comment }) => <span className="muted">{index?.description || comment}</span>,
    },
    view === View.INDEXED && {
      header: "Tags",
      width: "26%",
      cell: ({ index }) => <TagBadges tags={index?.tags ?? []} />,
    },
  ];
  return (
    <Page
      fill
      icon={Database}
      title={lastPart(name)}
      crumbs={crumbsTo(name, keep)}
      badges={
        catalog && (
          <>
            <Badge>{catalog.provider}</Badge>
            {isReadOnly && <Badge>Read-only</Badge>}
            <CatalogTrouble catalog={catalog} />
          </>
        )
      }
      description={<Description object={name} comment={catalog?.comment} />}
      actions={
        <>
          <LinkButton icon={Settings2} to={paths.catalog(name)}>
            Configure
          </LinkButton>
          {canCreate && (
            <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
              Create schema
            </Button>
          )}
        </>
      }
    >
      <Governance object={name} />
      <Contents
        noun="schema"
        list={schemas}
        columns={columns}
        tools={!isManaged && <LiveSwitch view={view} confirmed={schemas.items[0]?.index?.observeTime} />}
        empty={
          <EmptyState icon={Folder} title="No schemas">
            {canCreate
              ? "Create one to hold this catalog’s assets."
              : "This catalog has none that you may see."}
          </EmptyState>
        }
      />
      {isCreating && (
        <CreateSchemaDialog
          catalog={name}
          isNested={provider?.nestedSchemas ?? false}
          onClose={() => setCreating(false)}
        />
      )}
    </Page>
  );
}
