import { useParams } from "react-router";
import { IngestionService } from "@proto/ingestion_pb";
import { resourceName, useRpc } from "@/api";
import { paths } from "@/app/paths";
import { ErrorNotice, Loading, Page, useParam } from "@/ui";
import { useProviders, withProperKeys } from "../catalogs/providers";
import { newSource } from "./sources";
import { Wizard } from "./Wizard";

const INGESTIONS = { label: "Ingestions", to: "/ingestions" };

export function NewIngestionPage() {
  const [catalog] = useParam("catalog");
  return (
    <Page narrow title="New ingestion" crumbs={[INGESTIONS]}>
      <Wizard firstSources={catalog ? [newSource("", catalog)] : []} />
    </Page>
  );
}

export function EditIngestionPage() {
  const { id = "" } = useParams();
  const name = resourceName("ingestions", id);
  const query = useRpc(IngestionService.method.getIngestion, { name });
  const providers = useProviders();
  const sources = query.data?.sources.map((source) => {
    const provider = providers.find(source.provider);
    return provider ? { ...source, properties: withProperKeys(provider, source.properties) } : source;
  });
  const error = query.error ?? providers.error;
  return (
    <Page narrow title={`Edit ${id}`} crumbs={[INGESTIONS, { label: id, to: paths.ingestion(name) }]}>
      <ErrorNotice error={error} />
      {sources && query.isFetchedAfterMount && providers.items.length > 0 ? (
        <Wizard key={id} saved={query.data} firstSources={sources} />
      ) : (
        !error && <Loading />
      )}
    </Page>
  );
}
