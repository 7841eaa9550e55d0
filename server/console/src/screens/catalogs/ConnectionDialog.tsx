import { PlugZap } from "lucide-react";
import { useState } from "react";
import { ConnectionService, type Connection } from "@proto/connection_pb";
import type { Provider } from "@proto/provider_pb";
import { call, lastPart, parent, useAction, violationsOf } from "@/api";
import { Button, ErrorNotice, FormDialog } from "@/ui";
import { givenSettings, withProperKeys } from "./providers";
import { SettingsFields } from "./SettingsFields";
import { TestResult } from "./status";

interface ConnectionDialogProps {
  provider: Provider;
  saved: Connection;
  onClose: () => void;
}

export function ConnectionDialog({ provider, saved, onClose }: ConnectionDialogProps) {
  const { name, etag } = saved;
  const [settings, setSettings] = useState(() => withProperKeys(provider, saved.properties));
  const connection = { name, etag, provider: saved.provider, properties: givenSettings(provider, settings) };
  // Only the saved connection can be tried with its saved secrets.
  const [isChanged, setChanged] = useState(false);
  const tried = isChanged ? { name: parent, connection } : { name };
  const test = useAction(() => call(ConnectionService.method.testConnection, tried), {
    inlineError: true,
    readOnly: true,
  });
  return (
    <FormDialog
      size="wide"
      title={`Edit connection ${lastPart(name)}`}
      description="Every catalog and ingestion that uses it follows."
      submitLabel="Save"
      success="Saved the connection"
      onSubmit={() =>
        call(ConnectionService.method.updateConnection, { connection, updateMask: { paths: ["properties"] } })
      }
      onClose={onClose}
      footer={
        <Button icon={PlugZap} busy={test.isPending} onClick={() => test.mutate()}>
          Test connection
        </Button>
      }
    >
      <SettingsFields
        provider={provider}
        offers={({ perCatalog }) => !perCatalog}
        values={settings}
        violations={violationsOf(test.error)}
        onChange={(values) => {
          setSettings(values);
          setChanged(true);
          test.reset();
        }}
      />
      <ErrorNotice error={test.error} />
      <TestResult status={test.data} />
    </FormDialog>
  );
}
