import { Plus } from "lucide-react";
import { useState } from "react";
import { SecretService } from "@proto/secret_pb";
import { call, lastPart, parent, useAll } from "@/api";
import { Button, Card, ErrorNotice, FormDialog, Notice, SelectField, TextField } from "@/ui";
import styles from "./onboard.module.css";

/** What a script from an OpenAPI document sends if the document names no auth. */
const FALLBACK_KEY = "API_TOKEN";

interface SecretChoiceProps {
  /** The keys that the datasets need. */
  keys: string[];
  /** The name to propose for a new one. */
  proposed: string;
  value: string;
  onChange: (secret: string) => void;
}

export function SecretChoice({ keys, proposed, value, onChange }: SecretChoiceProps) {
  const secrets = useAll(SecretService.method.listSecrets, { parent }, (page) => page.secrets);
  const [isCreating, setCreating] = useState(false);
  const ids = [...new Set([...secrets.items.map(({ name }) => lastPart(name)), value])].filter(Boolean);
  const chosen = secrets.items.find(({ name }) => lastPart(name) === value);
  const lacking = chosen ? keys.filter((key) => !Object.hasOwn(chosen.properties, key)) : [];
  return (
    <Card title="Credentials">
      <div className={styles.inline}>
        <SelectField
          label="Secret"
          className="grow"
          value={value}
          options={[{ value: "", label: "None" }, ...ids.map((id) => ({ value: id, label: id }))]}
          onChange={onChange}
        />
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New secret
        </Button>
      </div>
      <p className="muted small">
        {keys.length > 0 ? `It needs ${keys.join(", ")}.` : "The datasets ask for none."} A build sends the
        secret before you have read the scripts, so choose one with few rights.
      </p>
      <ErrorNotice error={secrets.error} onRetry={secrets.refetch} />
      {lacking.length > 0 && <Notice tone="warning">This secret lacks {lacking.join(", ")}.</Notice>}
      {isCreating && (
        <NewSecretDialog
          keys={keys.length > 0 ? keys : [FALLBACK_KEY]}
          proposed={proposed}
          onCreated={onChange}
          onClose={() => setCreating(false)}
        />
      )}
    </Card>
  );
}

function NewSecretDialog({
  keys,
  proposed,
  onCreated,
  onClose,
}: Pick<SecretChoiceProps, "keys" | "proposed"> & { onCreated: (id: string) => void; onClose: () => void }) {
  const [secretId, setSecretId] = useState(proposed);
  const [properties, setProperties] = useState<Record<string, string>>({});
  async function create() {
    const { name } = await call(SecretService.method.createSecret, {
      parent,
      secretId,
      secret: { properties },
    });
    onCreated(lastPart(name));
  }
  return (
    <FormDialog
      title="New secret"
      description="Its values are encrypted, cannot be read back, and never reach a model."
      submitLabel="Create"
      onSubmit={create}
      onClose={onClose}
    >
      <TextField label="Name" required mono value={secretId} onChange={setSecretId} />
      {keys.map((key) => (
        <TextField
          key={key}
          label={key}
          required
          type="password"
          autoComplete="new-password"
          value={properties[key] ?? ""}
          onChange={(text) => setProperties({ ...properties, [key]: text })}
        />
      ))}
    </FormDialog>
  );
}
