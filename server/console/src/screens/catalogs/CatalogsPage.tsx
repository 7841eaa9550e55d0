import { Database, Plus } from "lucide-react";
import { CatalogService, CatalogType, type Catalog } from "@proto/catalog_pb";
import { lastPart, parent, useAll } from "@/api";
import { paths } from "@/app/paths";
import { DataTable, EmptyState, enumLabel, LinkButton, Page, RelativeTime, ResourceLink } from "@/ui";
import type { TableColumn } from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { CatalogMenu } from "./CatalogMenu";
import { providerTitle } from "./providers";
import { CatalogStatus } from "./status";

const COLUMNS: TableColumn<Catalog>[] = [
  { header: "Name", width: "20%", cell: ({ name }) => <ResourceLink name={name} to={paths.catalog(name)} /> },
  { header: "Provider", width: 150, cell: ({ provider }) => providerTitle(provider) },
  { header: "Type", width: 100, cell: ({ type }) => enumLabel(CatalogType, type) },
  {
    header: "Endpoint",
    cell: ({ endpoint }) => (
      <span className="mono muted" title={endpoint}>
        {endpoint || "—"}
      </span>
    ),
  },
  { header: "Status", width: 125, cell: (catalog) => <CatalogStatus catalog={catalog} /> },
  { header: "Checked", width: 130, cell: ({ status }) => <RelativeTime time={status?.checkTime} /> },
  { header: "Actions", hideHeader: true, width: 52, cell: (catalog) => <CatalogMenu catalog={catalog} /> },
];

export function CatalogsPage() {
  const list = useAll(CatalogService.method.listCatalogs, { parent }, (page) => page.catalogs);
  const filter = useNameFilter("Filter catalogs", list.items, ({ name, provider, endpoint }) =>
    [lastPart(name), provider, providerTitle(provider), endpoint].join(" "),
  );
  const add = (
    <LinkButton variant="primary" icon={Plus} to="/catalogs/-/new">
      Add catalog
    </LinkButton>
  );
  return (
    <Page
      fill
      title="Catalogs"
      description="The sources that are registered, and how the last contact with each went."
      actions={
        <>
          {filter.field}
          {add}
        </>
      }
    >
      <DataTable
        fill
        label="Catalogs"
        list={list}
        rows={filter.rows}
        rowKey={({ id }) => id}
        columns={COLUMNS}
        empty={
          filter.noMatch || (
            <EmptyState icon={Database} title="No catalogs yet" action={add}>
              Register a database, a lakehouse or a message broker to browse it here.
            </EmptyState>
          )
        }
      />
    </Page>
  );
}
