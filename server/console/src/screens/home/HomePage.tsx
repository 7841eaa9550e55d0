import { Database, Sparkles } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { OverviewService, type Overview } from "@proto/overview_pb";
import { SearchService } from "@proto/search_pb";
import { parent, useRpc } from "@/api";
import { paths } from "@/app/paths";
import { Card, EmptyState, formatCount, isActive, LinkButton, Page, SearchField, Stat, Stats } from "@/ui";
import { useCatalogs } from "../explore/catalogs";
import { countText } from "../search/useSearch";
import { useAttention } from "./activity";
import { BreakingChanges, Favorites, HeldRemovals, RecentRuns } from "./cards";
import styles from "./home.module.css";

function pollOverview(overview: Overview | undefined): number {
  return overview?.recentRuns.some(({ state }) => isActive(state)) ? 2000 : 30_000;
}

export function HomePage() {
  const navigate = useNavigate();
  const [query, setQuery] = useState("");
  const overview = useRpc(
    OverviewService.method.getOverview,
    { name: `${parent}/overview` },
    { poll: pollOverview },
  );
  const { data: index } = useRpc(SearchService.method.searchAssets, { parent, pageSize: 1 });
  const catalogs = useCatalogs();
  const attention = useAttention();
  const counts = overview.data;
  const count = (value: number | bigint | undefined) => (value === undefined ? "—" : formatCount(value));
  const catalogCount = catalogs.isLoading || catalogs.error ? undefined : catalogs.items.length;

  const search = (
    <form
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        void navigate(paths.search(query));
      }}
    >
      <SearchField label="Search the index" value={query} onChange={setQuery} />
    </form>
  );
  return (
    <Page title="Home" actions={search}>
      <Stats>
        <Stat label="Catalogs" value={count(catalogCount)} to="/catalogs" />
        <Stat
          label="Indexed assets"
          value={index ? countText(index.totalSize, index) : "—"}
          to={paths.search("")}
        />
        <Stat
          label="Managed tables"
          value={count(counts?.tableCount)}
          to={paths.search("provider:tarn kind:table")}
        />
        <Stat
          label="Virtual tables"
          value={count(counts?.virtualTableCount)}
          to={paths.search("provider:tarn kind:view")}
        />
        <Stat label="Flows" value={count(counts?.flowCount)} to="/flows" />
        <Stat label="Artifacts" value={count(counts?.artifactCount)} to={paths.search("kind:artifact")} />
        <Stat label="Schedules" value={count(counts?.scheduleCount)} to="/schedules" />
        <Stat label="Runs" value={count(counts?.runCount)} to="/runs" />
      </Stats>
      {catalogCount === 0 && <FirstSteps />}
      <div className={styles.cards}>
        <div className="stack">
          <BreakingChanges query={attention} />
          <RecentRuns query={overview} />
        </div>
        <div className="stack">
          <HeldRemovals query={attention} />
          <Favorites query={overview} />
        </div>
      </div>
    </Page>
  );
}

function FirstSteps() {
  const actions = (
    <>
      <LinkButton variant="primary" to="/ingestions">
        Discover a source
      </LinkButton>
      <LinkButton icon={Sparkles} to="/onboard">
        Onboard outside data
      </LinkButton>
    </>
  );
  return (
    <Card flush>
      <EmptyState icon={Database} title="Nothing is cataloged yet" action={actions}>
        An ingestion reads a database, a metastore or a bucket, and fills the index behind search, lineage and
        history.
      </EmptyState>
    </Card>
  );
}
