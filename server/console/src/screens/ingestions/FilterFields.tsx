import { create } from "@bufbuild/protobuf";
import { FilterSchema } from "@proto/source_pb";
import { Checkbox } from "@/ui";
import { ChipsField } from "@/ui/ChipsField";
import { Disclosure } from "@/ui/Disclosure";
import { useTagNames } from "../governance/tags";
import { AmountField, LinesField } from "../items/typed-fields";
import type { SourceProps } from "./SourceFields";

const SWITCHES = [
  ["includeColumns", "Columns"],
  ["includeVolumes", "Volumes"],
  ["includeFunctions", "Functions"],
  ["includeModels", "Models"],
] as const;

/** What to keep of a source, and how to mark it. */
export function FilterFields({ source, onChange }: Omit<SourceProps, "violations">) {
  const { include = [], exclude = [] } = source.filter ?? {};
  const { tags, holdRemovalsAbove, holdRemovalsMinAssets } = source;
  const tagNames = useTagNames();
  return (
    <>
      <div className="columns">
        <LinesField
          label="Include"
          placeholder="Everything"
          hint="Regular expressions, one on each line, searched in catalog.schema.object."
          value={include}
          onChange={(include) => onChange({ filter: create(FilterSchema, { include, exclude }) })}
        />
        <LinesField
          label="Exclude"
          placeholder="Nothing"
          hint="Such as _tmp$. An exclusion wins."
          value={exclude}
          onChange={(exclude) => onChange({ filter: create(FilterSchema, { include, exclude }) })}
        />
      </div>
      <Disclosure title="Contents, tags and removals" wanted={tags.length > 0}>
        <div className="columns" role="group" aria-label="Contents">
          {SWITCHES.map(([key, label]) => (
            <Checkbox
              key={key}
              label={label}
              checked={source[key] !== false}
              onChange={(isIncluded) => onChange({ [key]: isIncluded ? undefined : false })}
            />
          ))}
        </div>
        <ChipsField
          label="Tags"
          hint="Put on each asset that is kept."
          suggestions={tagNames}
          values={tags}
          onChange={(tags) => onChange({ tags })}
        />
        <div className="columns">
          <AmountField
            label="Hold removals above"
            fractions
            max={1}
            placeholder="0.5"
            hint="The share of a schema or catalog that may go without approval. 1 holds nothing."
            value={holdRemovalsAbove}
            onChange={(holdRemovalsAbove) => onChange({ holdRemovalsAbove })}
          />
          <AmountField
            label="Fewest assets to hold"
            placeholder="5"
            hint="Smaller schemas and catalogs are never held."
            value={holdRemovalsMinAssets}
            onChange={(holdRemovalsMinAssets) => onChange({ holdRemovalsMinAssets })}
          />
        </div>
      </Disclosure>
    </>
  );
}
