import { useState } from "react";
import { Link } from "react-router";
import { PolicyService, PolicyType, type AppliedPolicy } from "@proto/policy_pb";
import { call, fullNameOf, lastPart, parent, useAll } from "@/api";
import { enumLabel, FormDialog } from "@/ui";
import { changesBetween, Picker } from "./Picker";

export function PoliciesDialog({
  object,
  applied,
  onClose,
}: {
  object: string;
  applied: AppliedPolicy[];
  onClose: () => void;
}) {
  const policies = useAll(PolicyService.method.listPolicies, { parent }, (page) => page.policies);
  const [before] = useState(
    () =>
      new Set(
        applied.filter(({ inherited }) => !inherited).map(({ policy }) => lastPart(policy?.name ?? "")),
      ),
  );
  const [chosen, setChosen] = useState(before);
  const choices = policies.items.map(({ name, comment, type }) => {
    const from = applied.find(({ policy }) => policy?.name === name)?.inheritedFrom;
    return {
      id: lastPart(name),
      hint: from ? `Inherited from ${from}` : comment || enumLabel(PolicyType, type),
    };
  });

  async function save() {
    const { added, removed } = changesBetween(before, chosen);
    if (added.length)
      await call(PolicyService.method.attachPolicies, { parent, objects: [object], policies: added });
    if (removed.length)
      await call(PolicyService.method.detachPolicies, { parent, objects: [object], policies: removed });
  }

  return (
    <FormDialog
      title={`Policies of ${fullNameOf(object)}`}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <Picker
        noun="policy"
        choices={{ ...policies, items: choices }}
        chosen={chosen}
        onChange={setChosen}
        empty={
          <>
            There are no policies that you may apply.{" "}
            <Link to="/settings/policies">Create one in Settings.</Link>
          </>
        }
      />
    </FormDialog>
  );
}
