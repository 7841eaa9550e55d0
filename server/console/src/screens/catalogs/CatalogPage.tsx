import { FolderTree, Lock, Pencil, PlugZap, Radar } from "lucide-react";
import { useParams } from "react-router";
import { CatalogService, CatalogType, type Catalog } from "@proto/catalog_pb";
import { ConnectionService } from "@proto/connection_pb";
import { lastPart, resourceName, useRpc } from "@/api";
import { paths, withQuery } from "@/app/paths";
import {
  Badge,
  Button,
  Card,
  enumLabel,
  Facts,
  LinkButton,
  Loaded,
  Notice,
  Page,
  PropertyList,
  RelativeTime,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { useCatalogTags } from "./catalog-tags";
import { CatalogMenu, useCatalogTest } from "./CatalogMenu";
import { ConnectionDialog } from "./ConnectionDialog";
import { iconOfType, MANAGED_PROVIDER, providerTitle, useProviders } from "./providers";
import { CatalogStatus } from "./status";

export function CatalogPage() {
  const { id = "" } = useParams();
  const query = useRpc(CatalogService.method.getCatalog, { name: resourceName("catalogs", id) });
  const catalog = query.data;
  return (
    <Page
      title={id}
      icon={catalog && iconOfType(catalog.type)}
      crumbs={[{ label: "Catalogs", to: "/catalogs" }]}
      description={catalog?.comment}
      badges={
        catalog && (
          <>
            <CatalogStatus catalog={catalog} />
            {catalog.properties["read-only"] === "true" && <Badge icon={Lock}>Read-only</Badge>}
          </>
        )
      }
      actions={catalog && <Actions catalog={catalog} />}
    >
      <Loaded query={query}>{(catalog) => <Details catalog={catalog} />}</Loaded>
    </Page>
  );
}

function Actions({ catalog }: { catalog: Catalog }) {
  const { name, inUse, provider } = catalog;
  const test = useCatalogTest(name);
  return (
    <>
      {inUse && (
        <>
          <LinkButton icon={FolderTree} to={paths.explore(name)}>
            Explore
          </LinkButton>
          {provider !== MANAGED_PROVIDER && (
            <LinkButton icon={Radar} to={withQuery("/ingestions/-/new", { catalog: lastPart(name) })}>
              Index
            </LinkButton>
          )}
          <Button icon={PlugZap} busy={test.isPending} onClick={test.run}>
            Test connection
          </Button>
          <LinkButton icon={Pencil} to={`${paths.catalog(name)}/edit`}>
            Edit
          </LinkButton>
        </>
      )}
      <CatalogMenu catalog={catalog} />
    </>
  );
}

function Details({ catalog }: { catalog: Catalog }) {
  const { name, inUse, status, audit, endpoint, connection } = catalog;
  const tags = useCatalogTags(inUse ? name : undefined).items;
  const badges = tags.map(({ tag }) => <Badge key={tag}>{tag}</Badge>);
  return (
    <>
      {!inUse && (
        <Notice title="This catalog is disabled">
          Nothing in it can be read or changed, and runs skip it.
        </Notice>
      )}
      {inUse && status?.ok === false && (
        <Notice tone="danger" title="The last contact failed">
          {status.message}
        </Notice>
      )}
      <Card title="Overview">
        <Facts
          entries={[
            ["Provider", providerTitle(catalog.provider)],
            ["Type", enumLabel(CatalogType, catalog.type)],
            ["Endpoint", endpoint && <code>{endpoint}</code>],
            ["Checked", <RelativeTime time={status?.checkTime} fallback="Never" />],
            ["Tags", tags.length > 0 && <div className="row wrap">{badges}</div>],
            ["Added", <RelativeTime time={audit?.createTime} />],
            ["Added by", audit?.creator],
          ]}
        />
      </Card>
      {connection && <SharedConnection name={connection} />}
      <Card title="Properties">
        <PropertyList properties={catalog.properties} />
      </Card>
    </>
  );
}

function SharedConnection({ name }: { name: string }) {
  const query = useRpc(ConnectionService.method.getConnection, { name });
  const saved = query.data;
  const provider = useProviders().find(saved?.provider ?? "");
  const dialog = useDialog();
  const edit = saved && provider && (
    <Button
      size="small"
      icon={Pencil}
      onClick={() =>
        dialog.show(<ConnectionDialog provider={provider} saved={saved} onClose={dialog.close} />)
      }
    >
      Edit connection
    </Button>
  );
  return (
    <Card title={`Connection ${lastPart(name)}`} actions={edit}>
      <Loaded query={query}>{({ properties }) => <PropertyList properties={properties} />}</Loaded>
      {dialog.shown}
    </Card>
  );
}
