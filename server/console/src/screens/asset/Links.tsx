import { create } from "@bufbuild/protobuf";
import { Plus, X } from "lucide-react";
import { useState } from "react";
import type { Annotations } from "@proto/annotation_pb";
import { ExternalLinkSchema, type ExternalLink } from "@proto/asset_pb";
import { useAction } from "@/api";
import { Button, Card, FormDialog, IconButton, SafeLink, TextField } from "@/ui";
import { annotate } from "../governance/annotations";

/** People's links, which can be changed here, and then those that ingestions give. */
export function Links({ annotations, indexed }: { annotations: Annotations; indexed: ExternalLink[] }) {
  const [isAdding, setAdding] = useState(false);
  const own = annotations.externalLinks;
  const given = indexed.filter(
    (link) => !own.some(({ name, url }) => name === link.name && url === link.url),
  );
  const save = (externalLinks: ExternalLink[]) => annotate(annotations, "external_links", { externalLinks });
  const remove = useAction((link: ExternalLink) => save(own.filter((other) => other !== link)));
  return (
    <Card
      title="Links"
      actions={
        <Button size="small" variant="ghost" icon={Plus} onClick={() => setAdding(true)}>
          Add link
        </Button>
      }
    >
      {[...own, ...given].map((link) => (
        <div key={`${link.name} ${link.url}`} className="row">
          <span className="grow">
            <SafeLink href={link.url}>{link.name || link.url}</SafeLink>
          </span>
          {own.includes(link) && (
            <IconButton
              size="small"
              icon={X}
              label={`Remove ${link.name}`}
              onClick={() => remove.mutate(link)}
            />
          )}
        </div>
      ))}
      {own.length + given.length === 0 && (
        <p className="muted">Link a runbook, a dashboard or the code behind this.</p>
      )}
      {isAdding && <LinkDialog onSave={(link) => save([...own, link])} onClose={() => setAdding(false)} />}
    </Card>
  );
}

function LinkDialog({
  onSave,
  onClose,
}: {
  onSave: (link: ExternalLink) => Promise<unknown>;
  onClose: () => void;
}) {
  const [name, setName] = useState("");
  const [url, setUrl] = useState("");
  return (
    <FormDialog
      title="Add a link"
      submitLabel="Add"
      onSubmit={() => onSave(create(ExternalLinkSchema, { name, url }))}
      onClose={onClose}
    >
      <TextField label="Title" required value={name} onChange={setName} />
      <TextField
        label="Address"
        type="url"
        required
        placeholder="https://"
        hint="http or https only."
        value={url}
        onChange={setUrl}
      />
    </FormDialog>
  );
}
