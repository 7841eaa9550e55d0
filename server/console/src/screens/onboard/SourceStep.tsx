import { ArrowRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import { LanguageModelService } from "@proto/language_model_pb";
import { OnboardingService } from "@proto/onboarding_pb";
import { call, Code, hasCode, resourceName, useAction, useRpc } from "@/api";
import { Button, Card, FileField, LinkButton, Loading, Notice, Segmented, TextField, useParam } from "@/ui";
import { Chat } from "./Chat";
import { adopt, type StepProps } from "./onboarding";
import { Step } from "./Step";

const TITLE = "Choose a source";
const ROUTES = [
  { value: "chat", label: "Describe it" },
  { value: "openapi", label: "OpenAPI document" },
];

const { discoverDatasets } = OnboardingService.method;

export function SourceStep(props: StepProps) {
  const hasDocument = props.onboarding.datasets.some(({ operation }) => operation);
  const [route, setRoute] = useParam("from", hasDocument ? "openapi" : "chat");
  const tools = <Segmented label="How to find it" value={route} options={ROUTES} onChange={setRoute} />;
  if (route === "openapi") return <ByDocument {...props} tools={tools} />;
  return <ByChat {...props} tools={tools} onUseDocument={() => setRoute("openapi")} />;
}

function ByChat({
  onboarding,
  onNext,
  tools,
  onUseDocument,
}: StepProps & { tools: ReactNode; onUseDocument: () => void }) {
  const { name, source, datasets } = onboarding;
  const model = useRpc(LanguageModelService.method.getLanguageModel, {
    name: resourceName("languageModels", "chat"),
  });
  const discover = useAction(() => adopt(call(discoverDatasets, { name })), {
    inlineError: true,
    onSuccess: onNext,
  });
  const isUnset = hasCode(model.error, Code.NotFound);
  const buttons = (
    <Button variant="primary" disabled={!source} busy={discover.isPending} onClick={() => discover.mutate()}>
      {datasets.length > 0 ? "List its datasets again" : "List its datasets"} <ArrowRight />
    </Button>
  );
  const ways = (
    <>
      <LinkButton size="small" to="/settings/models">
        Set a model
      </LinkButton>
      <Button size="small" variant="primary" onClick={onUseDocument}>
        Use an OpenAPI document
      </Button>
    </>
  );
  return (
    <Step
      title={TITLE}
      hint="Say what data you want. The chat goes on until one source is settled."
      tools={tools}
      note={source && `Source: ${source}`}
      error={discover.error}
      buttons={!isUnset && buttons}
    >
      {model.isLoading && <Loading />}
      {isUnset && (
        <Notice title="No chat model is set" action={ways}>
          In Settings, name any OpenAI-compatible endpoint as the chat model and the code model. An OpenAPI
          document needs neither.
        </Notice>
      )}
      {!model.isLoading && !isUnset && <Chat onboarding={onboarding} />}
    </Step>
  );
}

function ByDocument({ onboarding: { name }, onNext, tools }: StepProps & { tools: ReactNode }) {
  const [file, setFile] = useState<File>();
  const [baseUrl, setBaseUrl] = useState("");
  async function read() {
    const openapiDocument = (await file?.text())?.trim();
    // The server would take an empty document as a question for the chat model.
    if (!openapiDocument) throw new Error("The file is empty.");
    await adopt(call(discoverDatasets, { name, openapiDocument, baseUrl: baseUrl.trim() }));
  }
  const discover = useAction(read, { inlineError: true, onSuccess: onNext });
  return (
    <Step
      title={TITLE}
      hint="Each GET that lists records becomes a dataset, paging included. No model is needed."
      tools={tools}
      error={discover.error}
      buttons={
        <Button
          variant="primary"
          disabled={!file}
          busy={discover.isPending}
          onClick={() => discover.mutate()}
        >
          List its datasets <ArrowRight />
        </Button>
      }
    >
      <Card>
        <FileField
          label="Document"
          accept=".json,.yaml,.yml"
          hint="OpenAPI 3 or Swagger 2, as JSON or YAML."
          onChange={setFile}
        />
        <TextField
          label="Base URL"
          mono
          placeholder="https://api.example.com"
          hint="In place of the document's server. It is needed if the document names no host."
          value={baseUrl}
          onChange={setBaseUrl}
        />
      </Card>
    </Step>
  );
}
