import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { DeltaDestinationSchema, DestinationSchema, type Destination } from "@proto/pipeline_pb";
import { Segmented, TextArea, TextField } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";

const KINDS = [
  { value: "delta", label: "Managed table" },
  { value: "postgres", label: "PostgreSQL" },
  { value: "mongo", label: "MongoDB" },
] as const;
const SECRET_HINT = "A reference to a secret, never the password itself.";

interface DestinationFieldsProps {
  /** The pipeline's own name. */
  id: string;
  value: Destination | undefined;
  onChange: (destination: Destination | undefined) => void;
}

export function DestinationFields({ id, value, onChange }: DestinationFieldsProps) {
  const kind = value?.kind.case
    ? value.kind
    : { case: "delta" as const, value: create(DeltaDestinationSchema) };
  const settings = kind.value as object as Record<string, string>;

  function set(chosen: string, given: object) {
    const init = { kind: { case: chosen, value: given } } as MessageInitShape<typeof DestinationSchema>;
    const destination = create(DestinationSchema, init);
    // Only with no destination does the server keep a pipeline out of a table that is not its own.
    const { kind } = destination;
    onChange(kind.case === "delta" && !kind.value.table && !kind.value.unityTable ? undefined : destination);
  }
  const bind = (key: string) => ({
    mono: true,
    value: settings[key] ?? "",
    onChange: (text: string) => set(kind.case, { ...settings, [key]: text }),
  });
  const password = (
    <TextField label="Password" placeholder="${secret:NAME.KEY}" hint={SECRET_HINT} {...bind("password")} />
  );

  return (
    <>
      <Segmented
        label="Destination"
        value={kind.case}
        options={KINDS}
        onChange={(chosen) => set(chosen, {})}
      />
      {kind.case === "delta" && (
        <div className="columns">
          <TextField label="Table" placeholder={`General.default.${id || "NAME"}`} {...bind("table")} />
          <TextField
            label="Also register in Unity as"
            placeholder="catalog.schema.table"
            hint="Optional. In a registered Unity catalog."
            {...bind("unityTable")}
          />
        </div>
      )}
      {kind.case === "postgres" && (
        <>
          <TextField
            label="Table"
            hint="catalog.schema.table in a registered catalog. With a URL, schema.table."
            {...bind("table")}
          />
          <div className="columns">
            <TextField label="URL" placeholder="postgres://user@host/database" {...bind("url")} />
            {password}
          </div>
        </>
      )}
      {kind.case === "mongo" && (
        <>
          <div className="columns">
            <TextField label="URL" required placeholder="mongodb://user@host" {...bind("url")} />
            {password}
          </div>
          <div className="columns">
            <TextField label="Database" placeholder="The URL's" {...bind("database")} />
            <TextField label="Collection" placeholder={id} {...bind("collection")} />
          </div>
        </>
      )}
      {kind.case !== "delta" && (
        <Disclosure title="Certificate">
          <TextArea
            label="CA certificate"
            hint="PEM. The database's certificate is checked against it."
            {...bind("caCert")}
          />
        </Disclosure>
      )}
    </>
  );
}
