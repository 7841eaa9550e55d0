import { create } from "@bufbuild/protobuf";
import { Droplet } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { TapSchema, TapService } from "@proto/tap_pb";
import { call, parent, useAction } from "@/api";
import { paths } from "@/app/paths";
import { Page, TextField, useParam } from "@/ui";
import { useDraft } from "../items/draft";
import { labelCrumbs } from "../items/label-paths";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { SaveBar, submitting } from "../items/SaveBar";
import { announceWarnings } from "./tap-dialogs";
import { TapFields } from "./TapFields";

const STARTER = `def fetch():
    # Yield a dict for each record. sql("SELECT ...") reads tables.
    yield {"id": 1, "name": "first"}
`;

export function NewTapPage() {
  const navigate = useNavigate();
  const [label] = useParam("label");
  const [id, setId] = useState("");
  const draft = useDraft(TapSchema, create(TapSchema, { label, script: STARTER }));
  const save = useAction(() => call(TapService.method.createTap, { parent, tapId: id, tap: draft.value }), {
    inlineError: true,
    onSuccess: ({ name, warnings }) => {
      announceWarnings(name, warnings);
      return navigate(paths.tap(name), { replace: true, state: SETTLED });
    },
  });
  return (
    <Page
      title="New tap"
      icon={Droplet}
      crumbs={labelCrumbs()}
      description="A tap fetches outside data, and hands it to a pipeline."
    >
      <form className="stack" onSubmit={submitting(save)}>
        <TapFields value={draft.value} onChange={draft.edit}>
          <TextField label="Name" required mono autoFocus value={id} onChange={setId} />
        </TapFields>
        <SaveBar
          note="It starts disabled, until it has passed a test."
          submitLabel="Create tap"
          saving={save}
          onDiscard={() => void navigate("/labels", { state: SETTLED })}
        />
      </form>
      {draft.isChanged && <LeaveGuard />}
    </Page>
  );
}
