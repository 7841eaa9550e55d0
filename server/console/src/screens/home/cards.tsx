import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Overview } from "@proto/overview_pb";
import { lastPart } from "@/api";
import { pathOf, paths, withQuery } from "@/app/paths";
import { Badge, Card, LinkButton, Loaded, plural, RelativeTime, ResourceLink, RunStatus } from "@/ui";
import { describeDiff, subjectOf } from "../asset/differences";
import { summaryOf } from "../runs/summary";
import type { Attention } from "./activity";
import styles from "./home.module.css";

interface ListCardProps<Data, Item> {
  title: string;
  actions?: ReactNode;
  query: UseQueryResult<Data>;
  itemsOf: (data: Data) => Item[];
  empty: string;
  children: (item: Item) => ReactNode;
}

function ListCard<Data, Item>({
  title,
  actions,
  query,
  itemsOf,
  empty,
  children,
}: ListCardProps<Data, Item>) {
  return (
    <Card title={title} actions={actions} flush>
      <Loaded query={query}>
        {(data) =>
          itemsOf(data).length ? (
            <ul className={styles.list}>
              {itemsOf(data).map((item, place) => (
                <li key={place}>{children(item)}</li>
              ))}
            </ul>
          ) : (
            <p className={styles.quiet}>{empty}</p>
          )
        }
      </Loaded>
    </Card>
  );
}

export function BreakingChanges({ query }: { query: UseQueryResult<Attention> }) {
  return (
    <ListCard
      title="Breaking changes"
      query={query}
      itemsOf={(data) => data.breaking}
      empty="Recent ingestions found nothing that could break a reader."
    >
      {(diff) => {
        const name = diff.change ? subjectOf(diff.change) : "";
        return (
          <>
            <div className="grow">
              <ResourceLink name={name} to={withQuery(pathOf(name), { tab: "history" })} />
              <div className={`truncate ${styles.detail}`}>{describeDiff(diff).slice(0, 5).join(" · ")}</div>
            </div>
            {diff.downstream.length > 0 && (
              <Badge tone="danger" title={diff.downstream.join("\n")}>
                {diff.downstream.length}
                {diff.downstreamTruncated && "+"} downstream
              </Badge>
            )}
            <span className={styles.when}>
              <RelativeTime time={diff.change?.changeTime} />
            </span>
          </>
        );
      }}
    </ListCard>
  );
}

export function HeldRemovals({ query }: { query: UseQueryResult<Attention> }) {
  return (
    <ListCard
      title="Held removals"
      query={query}
      itemsOf={(data) => data.held}
      empty="None. When much of a schema vanishes at once, its removal waits here for approval."
    >
      {({ name, item, counts }) => (
        <>
          <div className="grow">
            <ResourceLink name={item} />
            <div className={styles.detail}>{plural(counts?.held ?? 0, "asset")} gone from the source</div>
          </div>
          <LinkButton size="small" aria-label={`Review ${lastPart(item)}`} to={paths.run(name)}>
            Review
          </LinkButton>
        </>
      )}
    </ListCard>
  );
}

export function RecentRuns({ query }: { query: UseQueryResult<Overview> }) {
  return (
    <ListCard
      title="Recent runs"
      actions={
        <LinkButton size="small" variant="ghost" to="/runs">
          All runs
        </LinkButton>
      }
      query={query}
      itemsOf={(data) => data.recentRuns}
      empty="Nothing has run yet. The runs of ingestions, flows and taps show here."
    >
      {(run) => (
        <>
          <span className={styles.item}>
            <ResourceLink name={run.item} to={paths.run(run.name)}>
              {lastPart(run.item)}
            </ResourceLink>
          </span>
          <span className="muted grow truncate">{summaryOf(run)}</span>
          <RunStatus state={run.state} />
          <span className={styles.when}>
            <RelativeTime time={run.createTime} />
          </span>
        </>
      )}
    </ListCard>
  );
}

export function Favorites({ query }: { query: UseQueryResult<Overview> }) {
  return (
    <ListCard
      title="Favorites"
      query={query}
      itemsOf={(data) => data.favorites}
      empty="Star an asset or a schema to keep it at hand."
    >
      {({ object }) => <ResourceLink name={object?.name ?? ""} />}
    </ListCard>
  );
}
