import {
  OnboardingService,
  type DatasetParameter,
  type NeededParameter,
  type Onboarding,
} from "@proto/onboarding_pb";
import type { TapParameter } from "@proto/tap_pb";
import { call } from "@/api";
import { Card, plural } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { ParameterField } from "../items/ParameterField";
import styles from "./onboard.module.css";

type Parameters = Record<string, TapParameter>;

/** Those that have something in them. A blank one is not given at all. */
export function filledIn(parameters: Parameters): Parameters {
  const isFilled = ({ value }: TapParameter) =>
    value.case === "list" ? value.value.values.length > 0 : Boolean(value.value);
  return Object.fromEntries(Object.entries(parameters).filter(([, parameter]) => isFilled(parameter)));
}

function describe({ description, multiValued }: DatasetParameter, datasets: readonly string[]): string {
  const users = datasets.length > 3 ? plural(datasets.length, "dataset") : datasets.join(", ");
  return `${description}\n${multiValued ? "Several values" : "One value"}, for ${users}`.trim();
}

interface SharedParametersProps {
  onboarding: Onboarding;
  value: Parameters;
  onChange: (name: string, parameter: TapParameter) => void;
}

export function SharedParameters({ onboarding: { name, needs }, value, onChange }: SharedParametersProps) {
  const needed = needs?.parameters ?? [];
  const optional = needed.filter(({ parameter }) => !parameter?.required);
  const generate = async (instruction: string) =>
    (await call(OnboardingService.method.suggestParameterValues, { name, instruction })).values;

  const field = ({ parameter, datasets }: NeededParameter) =>
    parameter && (
      <ParameterField
        key={parameter.name}
        name={parameter.name}
        description={describe(parameter, datasets)}
        placeholder={parameter.defaultValue}
        value={value[parameter.name]}
        onChange={(changed) => onChange(parameter.name, changed)}
        generate={generate}
      />
    );

  return (
    <Card title="Parameters">
      {needed.length === 0 ? (
        <p className="muted">The datasets take none.</p>
      ) : (
        <p className="muted small">
          Each goes to every dataset that takes it. <code>{"{{TODAY}}"}</code> becomes the day of each run.
        </p>
      )}
      {optional.length < needed.length && (
        <div className={styles.parameters}>{needed.filter((it) => !optional.includes(it)).map(field)}</div>
      )}
      {optional.length > 0 && (
        <Disclosure title={plural(optional.length, "optional parameter")}>
          <div className={styles.parameters}>{optional.map(field)}</div>
        </Disclosure>
      )}
    </Card>
  );
}
