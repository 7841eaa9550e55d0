import { useState } from "react";
import { IdentityService } from "@proto/identity_pb";
import { AccessService } from "@proto/role_pb";
import { call, fullNameOf, lastPart, parent, useAll } from "@/api";
import { ErrorNotice, FormDialog, SelectField } from "@/ui";

/** `current` is the object's own owner: empty if it has none, or only inherits one. */
export function OwnerDialog({
  object,
  current,
  onClose,
}: {
  object: string;
  current: string;
  onClose: () => void;
}) {
  const users = useAll(IdentityService.method.listUsers, { parent }, (page) => page.users);
  const groups = useAll(IdentityService.method.listGroups, { parent }, (page) => page.groups);
  const [owner, setOwner] = useState(current);
  const names = new Set(
    [current, ...[...users.items, ...groups.items].map(({ name }) => name)].filter(Boolean),
  );
  const options = [
    { value: "", label: "Nobody of its own" },
    ...[...names].map((name) => ({
      value: name,
      label: lastPart(name) + (name.includes("/groups/") ? " (group)" : ""),
    })),
  ];
  return (
    <FormDialog
      title={`Owner of ${fullNameOf(object)}`}
      submitLabel="Save"
      onSubmit={() => call(AccessService.method.setOwner, { object, owner })}
      onClose={onClose}
    >
      <SelectField
        label="Owner"
        hint="An owner may change, drop and share it. So may the owners of what it is in."
        value={owner}
        options={options}
        onChange={setOwner}
      />
      <ErrorNotice error={users.error ?? groups.error} />
    </FormDialog>
  );
}
