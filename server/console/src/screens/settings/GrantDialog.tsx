import { useState } from "react";
import { RoleService } from "@proto/role_pb";
import { SearchService } from "@proto/search_pb";
import { assetInPath } from "@/app/paths";
import { call, lastPart, namespaceName, parent, resourceName, splitFullName, useRpc } from "@/api";
import { FormDialog, Segmented, SelectField, sentenceCase, TextField, useDebounced } from "@/ui";
import { useCatalogs } from "../explore/catalogs";
import { OFFERED } from "../governance/GrantsDialog";
import { Picker } from "../governance/Picker";
import { privilegeChoices, privilegesOf } from "./choices";

const ASSETS = [
  "tables",
  "views",
  "volumes",
  "filesets",
  "topics",
  "functions",
  "models",
  "flows",
  "artifacts",
  "buckets",
  "jobs",
];
const ON_OTHERS: Record<string, string[]> = {
  connections: ["USE_CONNECTION"],
  ingestions: ["VIEW_RUNS", "RUN_INGESTION", "APPROVE_RUN"],
  taps: ["VIEW_RUNS", "RUN_TAP"],
  pipelines: ["VIEW_RUNS", "RUN_PIPELINE"],
  secrets: ["USE_SECRET"],
  tags: ["APPLY_TAG"],
  policies: ["APPLY_POLICY"],
  roles: [],
};
const COLLECTIONS = ["metalakes", "catalogs", "schemas", ...ASSETS, ...Object.keys(ON_OTHERS)];

const EFFECTS = [
  { value: "allow", label: "Allow" },
  { value: "deny", label: "Deny" },
];

/** `Table` for `tables`. */
export function objectKind(collection: string): string {
  if (collection === "apiKeys") return "API key";
  return sentenceCase(collection.replace(/[A-Z]/g, "_$&").replace(/ies$/, "y").replace(/s$/, ""));
}

function objectOf(collection: string, typed: string): string {
  if (collection === "metalakes") return parent;
  if (collection === "schemas") return namespaceName(splitFullName(typed));
  return ASSETS.includes(collection) ? assetInPath(collection, typed) : resourceName(collection, typed);
}

/** The privileges that fit a kind of object. On the metalake, all do. */
function offeredOn(collection: string): string[] | undefined {
  if (collection === "metalakes") return undefined;
  return [...(ON_OTHERS[collection] ?? [...(OFFERED[collection] ?? []), "ANNOTATE"]), "MANAGE_GRANTS", "ALL"];
}

function useSuggestions(collection: string, typed: string): string[] {
  const catalogs = useCatalogs().items.map(({ name }) => lastPart(name));
  const words = useDebounced(typed).replace(/[^\p{L}\p{N}_]+/gu, " ");
  const query = `kind:${objectKind(collection).toLowerCase()} ${words}`;
  const found = useRpc(
    SearchService.method.searchAssets,
    ASSETS.includes(collection) && { parent, query, pageSize: 20 },
  );
  if (collection === "catalogs") return catalogs;
  return found.data?.results.map(({ asset }) => asset?.fullName ?? "") ?? [];
}

export function GrantDialog({ role, onClose }: { role: string; onClose: () => void }) {
  const [collection, setCollection] = useState("catalogs");
  const [typed, setTyped] = useState("");
  const [words, setWords] = useState(new Set<string>());
  const [effect, setEffect] = useState("allow");
  const suggestions = useSuggestions(collection, typed);
  function save() {
    const object = objectOf(collection, typed.trim());
    const additions = privilegesOf(words).map((privilege) => ({
      object,
      privilege,
      deny: effect === "deny",
    }));
    return call(RoleService.method.changeRoleGrants, { name: role, additions });
  }
  return (
    <FormDialog
      title={`Add grants to ${lastPart(role)}`}
      description="A grant reaches everything beneath its object, and a denial wins over every grant."
      submitLabel="Add"
      disabled={words.size === 0}
      footer={<Segmented label="Effect" value={effect} options={EFFECTS} onChange={setEffect} />}
      onSubmit={save}
      onClose={onClose}
    >
      <div className="columns">
        <SelectField
          label="On a"
          value={collection}
          options={COLLECTIONS.map((value) => ({ value, label: objectKind(value) }))}
          onChange={(chosen) => {
            setCollection(chosen);
            setWords(new Set());
          }}
        />
        {collection !== "metalakes" && (
          <TextField
            label="Named"
            required
            placeholder={collection === "schemas" ? "catalog.schema" : undefined}
            suggestions={suggestions}
            value={typed}
            onChange={setTyped}
          />
        )}
      </div>
      <Picker
        noun="privilege"
        choices={privilegeChoices(offeredOn(collection))}
        chosen={words}
        onChange={setWords}
        empty=""
      />
    </FormDialog>
  );
}
