import { create } from "@bufbuild/protobuf";
import { Route } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { PipelineSchema, PipelineService } from "@proto/pipeline_pb";
import { call, parent, useAction } from "@/api";
import { paths } from "@/app/paths";
import { Page, TextField, useParam } from "@/ui";
import { useDraft } from "../items/draft";
import { labelCrumbs } from "../items/label-paths";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { LabelField } from "../items/name-fields";
import { SaveBar, submitting } from "../items/SaveBar";
import { PipelineFields } from "./PipelineFields";

export function NewPipelinePage() {
  const navigate = useNavigate();
  const [label] = useParam("label");
  const [id, setId] = useState(useParam("name")[0]);
  const draft = useDraft(PipelineSchema, create(PipelineSchema, { label }));
  const save = useAction(
    () => call(PipelineService.method.createPipeline, { parent, pipelineId: id, pipeline: draft.value }),
    {
      inlineError: true,
      onSuccess: ({ name }) => navigate(paths.pipeline(name), { replace: true, state: SETTLED }),
    },
  );
  return (
    <Page
      title="New pipeline"
      icon={Route}
      crumbs={labelCrumbs()}
      description="A pipeline checks the records of a tap or a file, transforms them and lands them. A name is all that it needs."
    >
      <form onSubmit={submitting(save)}>
        <PipelineFields id={id} value={draft.value} onChange={draft.edit}>
          <TextField label="Name" required mono autoFocus value={id} onChange={setId} />
          <LabelField value={draft.value.label} onChange={(label) => draft.edit({ label })} />
        </PipelineFields>
        <SaveBar
          note="Not saved yet"
          submitLabel="Create pipeline"
          saving={save}
          onDiscard={() => void navigate("/labels", { state: SETTLED })}
        />
      </form>
      {draft.isChanged && <LeaveGuard />}
    </Page>
  );
}
