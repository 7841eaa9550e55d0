import { Pencil, PlugZap, Trash2 } from "lucide-react";
import { useState } from "react";
import {
  LanguageModelService,
  type LanguageModel,
  type TestLanguageModelResponse,
} from "@proto/language_model_pb";
import { call, Code, hasCode, lastPart, resourceName, useAction, useRpc } from "@/api";
import {
  Button,
  Card,
  ConfirmDialog,
  ErrorNotice,
  Facts,
  formatDuration,
  FormDialog,
  IconButton,
  Loaded,
  Notice,
  Page,
  TextArea,
  TextField,
} from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { useDialog } from "@/ui/use-dialog";
import { SecretField } from "../catalogs/SettingField";
import { AmountField } from "../items/typed-fields";

const { getLanguageModel, updateLanguageModel, deleteLanguageModel, testLanguageModel } =
  LanguageModelService.method;

export function ModelsPage() {
  return (
    <Page
      title="Models"
      description="Any endpoint that speaks OpenAI’s chat completions. Secret values are masked in every prompt."
    >
      <ModelCard id="chat" title="Chat model" use="Leads the conversation in Onboard." />
      <ModelCard
        id="code"
        title="Code model"
        use="Writes taps’ scripts, and pipelines’ rules and transforms."
      />
    </Page>
  );
}

function ModelCard({ id, title, use }: { id: string; title: string; use: string }) {
  const name = resourceName("languageModels", id);
  const query = useRpc(getLanguageModel, { name });
  const isUnset = hasCode(query.error, Code.NotFound);
  const saved = isUnset ? undefined : query.data;
  const dialog = useDialog();
  const test = useAction(() => call(testLanguageModel, { name }), { inlineError: true, readOnly: true });
  function edit() {
    test.reset();
    dialog.show(<ModelDialog name={name} saved={saved} onClose={dialog.close} />);
  }
  function unset() {
    test.reset();
    dialog.show(
      <ConfirmDialog
        title={`Unset the ${id} model?`}
        description="What it has generated stays."
        submitLabel="Unset"
        onSubmit={() => call(deleteLanguageModel, { name, etag: saved?.etag })}
        onClose={dialog.close}
      />,
    );
  }
  const actions = (
    <>
      {saved && (
        <Button size="small" icon={PlugZap} busy={test.isPending} onClick={() => test.mutate()}>
          Test
        </Button>
      )}
      {(saved || isUnset) && (
        <Button size="small" icon={Pencil} onClick={edit}>
          {saved ? "Edit" : "Set up"}
        </Button>
      )}
      {saved && <IconButton size="small" icon={Trash2} label="Unset" onClick={unset} />}
    </>
  );
  return (
    <Card title={title} actions={actions}>
      <p className="muted">
        {use} {isUnset && "None is set."}
      </p>
      {!isUnset && (
        <Loaded query={query}>
          {({ url, model, apiKey, timeout, maxTokens, caCert }) => (
            <Facts
              entries={[
                ["URL", <code>{url}</code>],
                ["Model", model],
                ["API key", apiKey ? <code>{apiKey}</code> : "None"],
                ["Timeout", timeout && formatDuration(timeout)],
                ["Most tokens", maxTokens || undefined],
                ["Trusts", caCert && "Certificates of its own"],
              ]}
            />
          )}
        </Loaded>
      )}
      <ErrorNotice error={test.error} />
      {test.data && <TestOutcome outcome={test.data} />}
      {dialog.shown}
    </Card>
  );
}

function TestOutcome({
  outcome: { passed, followedInstructions, message, latency },
}: {
  outcome: TestLanguageModelResponse;
}) {
  if (passed && followedInstructions)
    return <Notice tone="success" title={`It answered in ${formatDuration(latency)}`} />;
  return (
    <Notice
      tone={passed ? "warning" : "danger"}
      title={passed ? "It answered, but not as asked" : "It did not answer"}
    >
      {message}
    </Notice>
  );
}

function ModelDialog({
  name,
  saved,
  onClose,
}: {
  name: string;
  saved: LanguageModel | undefined;
  onClose: () => void;
}) {
  const { url = "", model = "", apiKey = "", caCert = "", maxTokens = 0, etag = "" } = saved ?? {};
  const [draft, setDraft] = useState({ name, etag, url, model, apiKey, caCert, maxTokens });
  const [seconds, setSeconds] = useState(saved?.timeout && Number(saved.timeout.seconds));
  const change = (changes: Partial<typeof draft>) => setDraft({ ...draft, ...changes });
  const languageModel = { ...draft, timeout: seconds ? { seconds: BigInt(seconds) } : undefined };
  return (
    <FormDialog
      title={`The ${lastPart(name)} model`}
      submitLabel="Save"
      onSubmit={() => call(updateLanguageModel, { languageModel, updateMask: { paths: ["*"] } })}
      onClose={onClose}
    >
      <TextField
        label="URL"
        required
        placeholder="http://localhost:11434/v1"
        hint="What stands before /chat/completions."
        value={draft.url}
        onChange={(url) => change({ url })}
      />
      <TextField
        label="Model"
        required
        hint="Its name at the endpoint."
        value={draft.model}
        onChange={(model) => change({ model })}
      />
      <SecretField
        label="API key"
        hint="Sent as a bearer token. A new URL needs it again."
        value={draft.apiKey}
        onChange={(apiKey) => change({ apiKey })}
      />
      <Disclosure title="More settings">
        <div className="columns">
          <AmountField
            label="Timeout in seconds"
            placeholder="120"
            max={3600}
            value={seconds}
            onChange={setSeconds}
          />
          <AmountField
            label="Most tokens"
            placeholder="The endpoint’s limit"
            value={draft.maxTokens || undefined}
            onChange={(maxTokens = 0) => change({ maxTokens })}
          />
        </div>
        <TextArea
          label="Certificates to trust"
          mono
          hint="As PEM text."
          value={draft.caCert}
          onChange={(caCert) => change({ caCert })}
        />
      </Disclosure>
    </FormDialog>
  );
}
