import { create } from "@bufbuild/protobuf";
import { Plus, Sparkles, X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { PipelineService } from "@proto/pipeline_pb";
import { SecretService } from "@proto/secret_pb";
import { TapNamesSchema, TapParameterSchema, type Tap } from "@proto/tap_pb";
import { lastPart, parent, useAll } from "@/api";
import { paths, withQuery } from "@/app/paths";
import { Button, Card, Checkbox, IconButton, Section, Segmented, TextField } from "@/ui";
import { CodeEditor } from "@/ui/CodeEditor";
import { LabelField } from "../items/name-fields";
import { ParameterField } from "../items/ParameterField";
import { ListField } from "../items/typed-fields";
import { WriteScriptDialog } from "./tap-dialogs";
import styles from "./taps.module.css";

const SOURCES = [
  { value: "script", label: "Python script" },
  { value: "endpoint", label: "HTTP endpoint" },
];

interface Editing {
  value: Tap;
  onChange: (changes: Partial<Tap>) => void;
}

/** A tap's source beside its settings. `children` come first among those. */
export function TapFields({ children, ...editing }: Editing & { children?: ReactNode }) {
  return (
    <div className={styles.fields}>
      <div className="stack">
        <Source {...editing} />
        <Parameters {...editing} />
      </div>
      <Card title="Settings">
        {children}
        <Settings {...editing} />
      </Card>
    </div>
  );
}

function Source({ value, onChange }: Editing) {
  // What the other kind of source held, so that looking at one loses nothing of the other.
  const [aside, setAside] = useState<Partial<Tap>>({});
  const [chosen, setChosen] = useState(value.endpoint ? "endpoint" : "script");
  const [isWriting, setWriting] = useState(false);
  const source = value.endpoint ? "endpoint" : value.script ? "script" : chosen;

  function choose(next: string) {
    const { script, packages, endpoint } = value;
    setAside({ script, packages, endpoint });
    setChosen(next);
    onChange({ script: "", packages: [], endpoint: "", ...aside });
  }

  return (
    <>
      <div className="row">
        <Segmented label="Source" value={source} options={SOURCES} onChange={choose} />
        {source === "script" && (
          <Button variant="ghost" icon={Sparkles} className="push" onClick={() => setWriting(true)}>
            Write with a model
          </Button>
        )}
      </div>
      {source === "script" ? (
        <>
          <CodeEditor
            label="Script"
            language="python"
            height={320}
            placeholder="def fetch(): …"
            value={value.script}
            onChange={(script) => onChange({ script })}
          />
          <ListField
            label="Packages"
            placeholder="requests, polars==1.9.0"
            value={value.packages}
            onChange={(packages) => onChange({ packages })}
          />
        </>
      ) : (
        <TextField
          label="Endpoint"
          required
          mono
          placeholder="https://taps.example.com/rates"
          hint="It answers with a JSON array or JSON Lines. The secret's endpoint_token is sent as a bearer token."
          value={value.endpoint}
          onChange={(endpoint) => onChange({ endpoint })}
        />
      )}
      {isWriting && <WriteScriptDialog tap={value} onWritten={onChange} onClose={() => setWriting(false)} />}
    </>
  );
}

function Parameters({ value: { parameters }, onChange }: Editing) {
  const [typed, setTyped] = useState("");
  const key = typed.trim();
  const canAdd = key !== "" && !Object.hasOwn(parameters, key);
  function add() {
    if (!canAdd) return;
    const blank = create(TapParameterSchema, { value: { case: "text", value: "" } });
    onChange({ parameters: { ...parameters, [key]: blank } });
    setTyped("");
  }
  const entries = Object.entries(parameters);
  return (
    <Section title="Parameters">
      <p className="muted small">
        A script reads each as <code>TARN_TAP_PARAM_name</code>. <code>{"{{TODAY}}"}</code> becomes the day of
        the run.
      </p>
      {entries.map(([name, parameter]) => (
        <div key={name} className={styles.parameter}>
          <ParameterField
            name={name}
            value={parameter}
            onChange={(changed) => onChange({ parameters: { ...parameters, [name]: changed } })}
          />
          <IconButton
            size="small"
            icon={X}
            label={`Remove ${name}`}
            onClick={() =>
              onChange({ parameters: Object.fromEntries(entries.filter(([it]) => it !== name)) })
            }
          />
        </div>
      ))}
      <div className="row">
        <TextField
          label="New parameter"
          hideLabel
          mono
          placeholder="name"
          value={typed}
          onChange={setTyped}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            add();
          }}
        />
        <Button icon={Plus} disabled={!canAdd} onClick={add}>
          Add a parameter
        </Button>
      </div>
    </Section>
  );
}

function Settings({ value, onChange }: Editing) {
  const pipelines = useAll(PipelineService.method.listPipelines, { parent }, (page) => page.pipelines);
  const secrets = useAll(SecretService.method.listSecrets, { parent }, (page) => page.secrets);
  const pipeline = pipelines.items.find(({ name }) => lastPart(name) === value.pipeline);
  const secret = secrets.items.find(({ name }) => lastPart(name) === value.secret);
  const creation = withQuery("/labels/new-pipeline", { name: value.pipeline, label: value.label });
  const declare = (taps: string[]) => onChange({ dependsOn: create(TapNamesSchema, { taps }) });
  const inferred = value.inferredDependsOn.join(", ") || "no other tap";
  return (
    <>
      <TextField
        label="Description"
        value={value.description}
        onChange={(description) => onChange({ description })}
      />
      <LabelField value={value.label} onChange={(label) => onChange({ label })} />
      <TextField
        label="Pipeline"
        mono
        suggestions={pipelines.items.map(({ name }) => lastPart(name))}
        hint={
          !value.pipeline ? (
            "It lands the records. Without one, the tap can only be tested."
          ) : pipeline ? (
            <Link to={paths.pipeline(pipeline.name)}>Open this pipeline</Link>
          ) : (
            !pipelines.isLoading && <Link to={creation}>Create this pipeline</Link>
          )
        }
        value={value.pipeline}
        onChange={(pipeline) => onChange({ pipeline })}
      />
      <TextField
        label="Secret"
        mono
        suggestions={secrets.items.map(({ name }) => lastPart(name))}
        hint={
          secret
            ? `It has ${Object.keys(secret.properties).join(", ")}.`
            : "Each of its keys becomes a variable."
        }
        value={value.secret}
        onChange={(secret) => onChange({ secret })}
      />
      <Checkbox
        label="Infer which taps it reads"
        hint={!value.dependsOn && `As saved, it reads ${inferred}.`}
        checked={!value.dependsOn}
        onChange={(infers) =>
          infers ? onChange({ dependsOn: undefined }) : declare(value.inferredDependsOn)
        }
      />
      {value.dependsOn && (
        <ListField
          label="Reads from"
          placeholder="No other tap"
          value={value.dependsOn.taps}
          onChange={declare}
        />
      )}
    </>
  );
}
