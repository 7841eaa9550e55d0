import { PlugZap } from "lucide-react";
import { useRef, useState, type SyntheticEvent } from "react";
import { useNavigate } from "react-router";
import { CatalogService, type Catalog } from "@proto/catalog_pb";
import type { Provider } from "@proto/provider_pb";
import { call, lastPart, messageOf, parent, resourceName, useAction, violationsOf } from "@/api";
import { paths } from "@/app/paths";
import { Button, Card, Checkbox, ErrorNotice, LinkButton, notify, TextField } from "@/ui";
import { ChipsField } from "@/ui/ChipsField";
import { Disclosure } from "@/ui/Disclosure";
import { mapOfPairs, PairsField, type Pair } from "@/ui/PairsField";
import { changesBetween } from "../governance/Picker";
import { changeTags, useTagNames } from "../governance/tags";
import styles from "./forms.module.css";
import { givenSettings, withProperKeys, type Properties } from "./providers";
import { ConnectionChoice, SettingsFields } from "./SettingsFields";
import { TestResult } from "./status";

interface Draft {
  id: string;
  comment: string;
  connection: string;
  settings: Properties;
  others: Pair[];
  readOnly: boolean;
  tags: string[];
}

function draftOf(provider: Provider, saved: Catalog | undefined, tags: string[]): Draft {
  const settings = withProperKeys(provider, saved?.properties ?? {});
  const taken = ["in-use", "read-only", ...provider.settings.map(({ key }) => key)];
  return {
    id: saved ? lastPart(saved.name) : "",
    comment: saved?.comment ?? "",
    connection: saved?.connection ?? "",
    settings,
    others: Object.entries(settings).filter(([key]) => !taken.includes(key)),
    readOnly: settings["read-only"] === "true",
    tags,
  };
}

interface CatalogFormProps {
  provider: Provider;
  saved?: Catalog;
  /** Those that people attached to the saved catalog. */
  tags?: string[];
}

export function CatalogForm({ provider, saved, tags = [] }: CatalogFormProps) {
  const navigate = useNavigate();
  const tagNames = useTagNames();
  const [draft, setDraft] = useState(() => draftOf(provider, saved, tags));
  // The version that the form was filled from, so that saving overwrites nobody's later change.
  const etag = useRef(saved?.etag);
  const catalog = {
    provider: lastPart(provider.name),
    comment: draft.comment,
    connection: draft.connection,
    properties: {
      ...mapOfPairs(draft.others),
      ...givenSettings(provider, draft.settings, draft.connection),
      ...(draft.readOnly && { "read-only": "true" }),
    },
  };

  async function store(): Promise<Catalog> {
    const { createCatalog, updateCatalog, renameCatalog } = CatalogService.method;
    if (!saved) return call(createCatalog, { parent, catalogId: draft.id, catalog });
    const updated = await call(updateCatalog, {
      catalog: { ...catalog, name: saved.name, etag: etag.current },
      updateMask: { paths: ["*"] },
    });
    etag.current = updated.etag;
    if (draft.id === lastPart(saved.name)) return updated;
    return call(renameCatalog, { name: saved.name, newCatalogId: draft.id, etag: updated.etag });
  }
  const save = useAction(store, {
    inlineError: true,
    success: `Saved ${draft.id}`,
    onSuccess: async ({ name }) => {
      const changes = changesBetween(new Set(tags), new Set(draft.tags));
      await changeTags([{ object: name }], changes).catch((error: unknown) =>
        notify.warning(`The catalog is saved, but its tags are not: ${messageOf(error)}`),
      );
      await navigate(paths.catalog(name));
    },
  });
  const test = useAction(
    () => {
      const name = saved?.name ?? resourceName("catalogs", draft.id || "unnamed");
      return call(CatalogService.method.testCatalog, { name, catalog });
    },
    { inlineError: true, readOnly: true },
  );

  function change(changes: Partial<Draft>) {
    setDraft({ ...draft, ...changes });
    if (changes.settings || "connection" in changes) test.reset();
  }
  function submit(event: SyntheticEvent) {
    event.preventDefault();
    test.reset();
    save.mutate();
  }
  function tryOut() {
    save.reset();
    test.mutate();
  }

  const error = save.error ?? test.error;
  return (
    <form className="stack" onSubmit={submit}>
      <div className={styles.grid}>
        <TextField label="Name" required value={draft.id} onChange={(id) => change({ id })} />
        <TextField label="Comment" value={draft.comment} onChange={(comment) => change({ comment })} />
      </div>
      <Card title="Connection">
        {!saved && (
          <ConnectionChoice
            provider={provider}
            value={draft.connection}
            onChange={(connection) => change({ connection })}
          />
        )}
        {draft.connection && (
          <p className="muted">
            The endpoint and credentials are those of the connection {lastPart(draft.connection)}. Change them
            with Edit connection, on the catalog’s page.
          </p>
        )}
        <SettingsFields
          provider={provider}
          offers={({ perCatalog }) => perCatalog || !draft.connection}
          values={draft.settings}
          violations={violationsOf(error)}
          onChange={(settings) => change({ settings })}
        />
      </Card>
      <Card title="In Tarn">
        <ChipsField
          label="Tags"
          hint="They reach everything in the catalog. A new name creates a tag."
          suggestions={tagNames}
          values={draft.tags}
          onChange={(tags) => change({ tags })}
        />
        <Checkbox
          label="Read-only"
          hint="Nothing in the catalog can be created, changed or dropped through Tarn."
          checked={draft.readOnly}
          onChange={(readOnly) => change({ readOnly })}
        />
        <Disclosure title="Other properties" wanted={draft.others.length > 0}>
          <PairsField noun="property" pairs={draft.others} onChange={(others) => change({ others })} />
        </Disclosure>
      </Card>
      <div className="sticky-footer">
        <ErrorNotice error={error} />
        <TestResult status={test.data} />
        <div className="row">
          <Button icon={PlugZap} busy={test.isPending} onClick={tryOut}>
            Test connection
          </Button>
          <LinkButton className="push" to={saved ? paths.catalog(saved.name) : "/catalogs"}>
            Cancel
          </LinkButton>
          <Button type="submit" variant="primary" busy={save.isPending}>
            {saved ? "Save" : "Add catalog"}
          </Button>
        </div>
      </div>
    </form>
  );
}
