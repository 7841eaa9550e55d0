import { useQuery } from "@tanstack/react-query";
import { CircleCheck, Tag, X } from "lucide-react";
import { useParams } from "react-router";
import { TagService, type TaggedObject, type TagSuggestion } from "@proto/tag_pb";
import { call, parent, resourceName, stream, useAction, usePaged, useRpc } from "@/api";
import {
  Button,
  DataTable,
  EmptyState,
  IconButton,
  kindOf,
  Loaded,
  Notice,
  Page,
  ResourceLink,
  Tabs,
  type TableColumn,
} from "@/ui";

const { getTag, listTagObjects, attachTags, detachTags, suggestTags } = TagService.method;

const wordsOf = ({ object, column }: TaggedObject) => [object?.fullName, column].filter(Boolean).join(".");
const targetOf = (tagged: TaggedObject | undefined) => ({
  object: tagged?.object?.name,
  column: tagged?.column,
});

export function TagPage() {
  const { id = "" } = useParams();
  const name = resourceName("tags", id);
  const query = useRpc(getTag, { name });
  return (
    <Page
      fill
      title={id}
      icon={Tag}
      crumbs={[{ label: "Tags", to: "/settings/tags" }]}
      description={query.data?.comment}
    >
      <Loaded query={query}>
        {() => (
          <Tabs
            fill
            label="Tag"
            tabs={[
              { id: "objects", label: "Attached to", content: <Objects tag={id} name={name} /> },
              { id: "suggestions", label: "Suggestions", content: <Suggestions tag={id} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Objects({ tag, name }: { tag: string; name: string }) {
  const list = usePaged(listTagObjects, { name }, (page) => page.objects);
  const detach = useAction((tagged: TaggedObject) =>
    call(detachTags, { parent, tags: [tag], targets: [targetOf(tagged)] }),
  );
  const columns: TableColumn<TaggedObject>[] = [
    { header: "Object", cell: ({ object }) => <ResourceLink name={object?.name ?? ""} /> },
    { header: "Kind", width: 110, cell: ({ object }) => kindOf(object?.name ?? "").label },
    { header: "Column", width: "25%", cell: ({ column }) => <code>{column}</code> },
    {
      header: "Detach",
      hideHeader: true,
      width: 52,
      cell: (row) => (
        <IconButton
          size="small"
          icon={X}
          label={`Detach from ${wordsOf(row)}`}
          onClick={() => detach.mutate(row)}
        />
      ),
    },
  ];
  const empty = (
    <EmptyState icon={Tag} title="It is on nothing yet">
      Put it on catalogs, schemas, assets or columns in Explore.
    </EmptyState>
  );
  return (
    <DataTable
      fill
      label="Tagged objects"
      list={list}
      rowKey={(row) => `${row.object?.id} ${row.column}`}
      columns={columns}
      empty={empty}
    />
  );
}

async function readSuggestions(tag: string, signal: AbortSignal) {
  const found = { suggestions: [] as TagSuggestion[], truncated: false };
  for await (const { suggestions, truncated } of stream(suggestTags, { parent, tag }, signal)) {
    found.suggestions.push(...suggestions);
    found.truncated ||= truncated;
  }
  return found;
}

function Suggestions({ tag }: { tag: string }) {
  const query = useQuery({
    queryKey: ["suggestions", tag],
    queryFn: ({ signal }) => readSuggestions(tag, signal),
  });
  const attach = useAction(({ target }: TagSuggestion) =>
    call(attachTags, { parent, tags: [tag], targets: [targetOf(target)] }),
  );
  const columns: TableColumn<TagSuggestion>[] = [
    { header: "Asset", cell: ({ target }) => <ResourceLink name={target?.object?.name ?? ""} /> },
    { header: "Column", width: "18%", cell: ({ target }) => <code>{target?.column}</code> },
    {
      header: "Made from",
      wrap: true,
      cell: ({ path }) => <span className="muted">{path.slice(0, -1).map(wordsOf).join(" → ")}</span>,
    },
    {
      header: "Attach",
      hideHeader: true,
      width: 100,
      align: "end",
      cell: (row) => (
        <Button size="small" onClick={() => attach.mutate(row)}>
          Attach
        </Button>
      ),
    },
  ];
  const empty = (
    <EmptyState icon={CircleCheck} title="Nothing to suggest">
      Columns that lack this tag, although they are made from one that has it, appear here.
    </EmptyState>
  );
  return (
    <Loaded query={query}>
      {({ suggestions, truncated }) => (
        <>
          {truncated && (
            <Notice tone="warning">Some lineage is too large to follow, so there may be more.</Notice>
          )}
          <DataTable
            fill
            label="Suggestions"
            rows={suggestions}
            rowKey={({ path }) => path.map(wordsOf).join()}
            columns={columns}
            empty={empty}
          />
        </>
      )}
    </Loaded>
  );
}
