import { Database } from "lucide-react";
import { CatalogType, type Catalog } from "@proto/catalog_pb";
import { pathOf } from "@/app/paths";
import {
  Badge,
  DataTable,
  EmptyState,
  enumLabel,
  LinkButton,
  Page,
  ResourceLink,
  type TableColumn,
} from "@/ui";
import { CATALOG_TYPES, useCatalogs } from "./catalogs";
import { useLive } from "./views";

export function CatalogList() {
  const catalogs = useCatalogs();
  const { keep } = useLive();
  const columns: TableColumn<Catalog>[] = [
    {
      header: "Catalog",
      cell: (catalog) => (
        <span className="row">
          <ResourceLink name={catalog.name} to={keep(pathOf(catalog.name))} />
          <CatalogTrouble catalog={catalog} />
        </span>
      ),
    },
    { header: "Type", width: 110, cell: ({ type }) => enumLabel(CatalogType, type) },
    { header: "Provider", width: 150, cell: ({ provider }) => provider },
    { header: "Comment", cell: ({ comment }) => <span className="muted">{comment}</span> },
  ];
  return (
    <Page
      title="Explore"
      description="Browse what your catalogs hold, from the index or live from the source."
      fill
    >
      <DataTable
        label="Catalogs"
        fill
        columns={columns}
        list={catalogs}
        rows={CATALOG_TYPES.flatMap((type) => catalogs.items.filter((catalog) => catalog.type === type))}
        rowKey={({ name }) => name}
        empty={
          <EmptyState
            icon={Database}
            title="No catalogs yet"
            action={
              <LinkButton variant="primary" to="/catalogs">
                Add a catalog
              </LinkButton>
            }
          >
            A catalog is a source that Tarn can reach, such as a database, a metastore or a Kafka cluster.
          </EmptyState>
        }
      />
    </Page>
  );
}

export function CatalogTrouble({ catalog: { inUse, status } }: { catalog: Catalog }) {
  if (!inUse) return <Badge>Disabled</Badge>;
  return (
    status &&
    !status.ok && (
      <Badge tone="danger" title={status.message}>
        Unreachable
      </Badge>
    )
  );
}
