import { CirclePlay, SearchX } from "lucide-react";
import { RunService, RunState, type Run } from "@proto/run_pb";
import { collectionOf, fullNameOf, parent, usePaged } from "@/api";
import { EmptyState, isActive, LinkButton, Page, SelectField, sentenceCase, useParam } from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { RunsTable } from "./RunsTable";

const KINDS = ["ingestions", "flows", "taps", "pipelines", "labels", "onboardings"];
const STATES = ["active", "succeeded", "partial", "failed", "cancelled"];

function optionsOf(all: string, values: string[]) {
  return [{ value: "", label: all }, ...values.map((value) => ({ value, label: sentenceCase(value) }))];
}

function stateWord({ state }: Run): string | undefined {
  return isActive(state) ? "active" : RunState[state]?.toLowerCase();
}

export function RunsPage() {
  const [kind, setKind] = useParam("kind");
  const [state, setState] = useParam("state");
  const [typed] = useParam("q");
  // The API has no filters, so a narrow one may have read many pages, and a poll reads them all again.
  const poll = kind || state || typed ? 20_000 : 4000;
  const list = usePaged(RunService.method.listRuns, { parent }, (page) => page.runs, { poll });
  const filter = useNameFilter("Filter by item", list.items, ({ item }) => fullNameOf(item));
  const rows = filter.rows.filter(
    (run) => (!kind || collectionOf(run.item) === kind) && (!state || stateWord(run) === state),
  );
  const empty = list.items.length ? (
    <EmptyState icon={SearchX} title="No run matches these filters" />
  ) : (
    <EmptyState
      icon={CirclePlay}
      title="Nothing has run yet"
      action={<LinkButton to="/ingestions/-/new">Create an ingestion</LinkButton>}
    >
      The runs of ingestions, flows, taps and pipelines appear here.
    </EmptyState>
  );
  return (
    <Page fill title="Runs" description="Every run of every item, newest first.">
      <div className="row wrap">
        {filter.field}
        <SelectField
          label="Kind"
          hideLabel
          value={kind}
          options={optionsOf("All kinds", KINDS)}
          onChange={setKind}
        />
        <SelectField
          label="State"
          hideLabel
          value={state}
          options={optionsOf("All states", STATES)}
          onChange={setState}
        />
      </div>
      <RunsTable showsItem list={list} rows={rows} empty={empty} />
    </Page>
  );
}
