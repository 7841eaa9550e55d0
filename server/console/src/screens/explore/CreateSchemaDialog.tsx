import { useState } from "react";
import { useNavigate } from "react-router";
import { SchemaService } from "@proto/schema_pb";
import { call, lastPart, splitFullName } from "@/api";
import { paths } from "@/app/paths";
import { FormDialog, TextField } from "@/ui";
import { useLive } from "./views";

export function CreateSchemaDialog({
  catalog,
  isNested,
  onClose,
}: {
  catalog: string;
  isNested: boolean;
  onClose: () => void;
}) {
  const [name, setName] = useState("");
  const [comment, setComment] = useState("");
  const navigate = useNavigate();
  const { keep } = useLive();

  async function create() {
    const path = isNested ? splitFullName(name.trim()) : [name.trim()];
    const schema = await call(SchemaService.method.createSchema, {
      parent: catalog,
      schema: { path, comment },
    });
    await navigate(keep(paths.explore(schema.name)));
  }

  return (
    <FormDialog
      title={`Create a schema in ${lastPart(catalog)}`}
      description="It is created in the source itself."
      submitLabel="Create"
      success="Created the schema"
      onSubmit={create}
      onClose={onClose}
    >
      <TextField
        label="Name"
        required
        hint={isNested && "Put dots between the levels of a nested schema."}
        value={name}
        onChange={setName}
      />
      <TextField
        label="Comment"
        hint="Optional. It cannot be changed later."
        value={comment}
        onChange={setComment}
      />
    </FormDialog>
  );
}
