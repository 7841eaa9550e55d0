import { ArrowRight, KeyRound } from "lucide-react";
import { useState } from "react";
import { DatasetAuthKind, type Dataset } from "@proto/onboarding_pb";
import { useAction } from "@/api";
import { Badge, Button, Card, Checkbox, toggled } from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import styles from "./onboard.module.css";
import { choose, isBuilding, type StepProps } from "./onboarding";
import { Step } from "./Step";

const AUTH: Partial<Record<DatasetAuthKind, string>> = {
  [DatasetAuthKind.BEARER]: "Bearer token",
  [DatasetAuthKind.API_KEY]: "API key",
  [DatasetAuthKind.BASIC]: "User and password",
  [DatasetAuthKind.OAUTH]: "OAuth",
  [DatasetAuthKind.OTHER]: "Credentials",
};

export function DatasetsStep({ onboarding, onNext }: StepProps) {
  const { datasets, warnings } = onboarding;
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set(onboarding.selectedDatasets));
  const filter = useNameFilter("Filter datasets", datasets, (it) => `${it.id} ${it.title} ${it.category}`);
  const record = (ids: ReadonlySet<string>) =>
    choose(onboarding, { selectedDatasets: [...ids] }, ["selected_datasets"]);
  const save = useAction(record, { inlineError: true, readOnly: true });
  const finish = useAction(record, { readOnly: true, onSuccess: onNext });
  const categories = [...new Set(filter.rows.map(({ category }) => category))];

  function select(ids: ReadonlySet<string>) {
    setSelected(ids);
    save.mutate(ids);
  }
  const allOf = (label: string, members: readonly Dataset[]) => {
    const ids = members.map(({ id }) => id);
    const others = [...selected].filter((id) => !ids.includes(id));
    return (
      <Checkbox
        label={label}
        checked={ids.length > 0 && ids.every((id) => selected.has(id))}
        onChange={(checked) => select(new Set(checked ? [...others, ...ids] : others))}
      />
    );
  };

  return (
    <Step
      title="Select datasets"
      hint="Each becomes a tap, a pipeline and a table."
      tools={filter.field}
      note={`${selected.size} of ${datasets.length} selected`}
      warnings={warnings}
      error={save.error}
      buttons={
        <Button
          variant="primary"
          disabled={selected.size === 0 || isBuilding(onboarding)}
          busy={finish.isPending}
          onClick={() => finish.mutate(selected)}
        >
          Continue <ArrowRight />
        </Button>
      }
    >
      <fieldset className="stack" aria-label="Datasets" disabled={isBuilding(onboarding)}>
        {categories.length > 1 && allOf("Select all", filter.rows)}
        {categories.map((category) => {
          const members = filter.rows.filter((dataset) => dataset.category === category);
          return (
            <Card
              key={category}
              title={category || "Datasets"}
              actions={allOf("All of these", members)}
              flush
            >
              <ul className={styles.datasets}>
                {members.map((dataset) => (
                  <li key={dataset.id}>
                    <Checkbox
                      label={dataset.title || dataset.id}
                      hint={dataset.description}
                      checked={selected.has(dataset.id)}
                      onChange={() => select(toggled(selected, dataset.id))}
                    />
                    <Needs dataset={dataset} />
                  </li>
                ))}
              </ul>
            </Card>
          );
        })}
        {categories.length === 0 && filter.noMatch}
      </fieldset>
    </Step>
  );
}

function Needs({ dataset: { parameters, auth } }: { dataset: Dataset }) {
  return (
    <div className={styles.needs}>
      {parameters.map(({ name, required, multiValued, description }) => (
        <Badge key={name} tone={required ? "accent" : "neutral"} title={description}>
          {name}
          {multiValued && ", several"}
          {!required && ", optional"}
        </Badge>
      ))}
      {auth && AUTH[auth.kind] && (
        <Badge tone="warning" icon={KeyRound} title={auth.secretKeys.join(", ")}>
          {AUTH[auth.kind]}
        </Badge>
      )}
    </div>
  );
}
