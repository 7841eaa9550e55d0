import { Library, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { IngestionSource } from "@proto/source_pb";
import { lastPart } from "@/api";
import { Button, Card, Section } from "@/ui";
import { Choice, ProviderChoice } from "../catalogs/ProviderChoice";
import { MANAGED_PROVIDER } from "../catalogs/providers";
import { SourceFields } from "./SourceFields";
import { newSource, sourceKind, violationsOfSource } from "./sources";

/** What these hold is in Tarn's own store, so there is something to discover only in a registered catalog. */
const HELD_BY_TARN = [MANAGED_PROVIDER, "fileset", "model"];

interface SourcesStepProps {
  sources: IngestionSource[];
  violations: Record<string, string>;
  onChange: (sources: IngestionSource[]) => void;
}

export function SourcesStep({ sources, violations, onChange }: SourcesStepProps) {
  const [isAdding, setAdding] = useState(false);
  function add(provider: string) {
    onChange([...sources, newSource(provider)]);
    setAdding(false);
  }
  return (
    <>
      {sources.map((source, place) => (
        <Card
          key={place}
          title={sourceKind(source)}
          actions={
            <Button
              size="small"
              variant="ghost"
              icon={Trash2}
              onClick={() => onChange(sources.toSpliced(place, 1))}
            >
              Remove
            </Button>
          }
        >
          <SourceFields
            source={source}
            violations={violationsOfSource(violations, place)}
            onChange={(changes) => onChange(sources.with(place, { ...source, ...changes }))}
          />
        </Card>
      ))}
      {isAdding || sources.length === 0 ? (
        <Section title="Choose a source">
          <ProviderChoice offers={({ name }) => !HELD_BY_TARN.includes(lastPart(name))} onChoose={add}>
            <Choice icon={Library} title="Registered catalog" onClick={() => add("")}>
              A catalog that is already in Tarn, with the connection that it has.
            </Choice>
          </ProviderChoice>
        </Section>
      ) : (
        <div>
          <Button icon={Plus} onClick={() => setAdding(true)}>
            Add another source
          </Button>
        </div>
      )}
    </>
  );
}
