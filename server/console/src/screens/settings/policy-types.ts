import { PolicyType, type Policy } from "@proto/policy_pb";

interface Explained {
  type: PolicyType;
  label: string;
  /** The content that a new policy starts with. */
  example: string;
  hint: string;
}

export const POLICY_TYPES: [Explained, ...Explained[]] = [
  {
    type: PolicyType.REQUIRE_DESCRIPTION,
    label: "Require a description",
    example: '{"min_length": 1}',
    hint: "A description, or the source’s comment, of at least min_length characters.",
  },
  {
    type: PolicyType.REQUIRE_OWNER,
    label: "Require an owner",
    example: '{"accept_inherited": true, "accept_source_owner": false}',
    hint: "An owner in Tarn. The owner of what holds it, and the one that its source names, can count too.",
  },
  {
    type: PolicyType.REQUIRE_TAG,
    label: "Require a tag",
    example: "{}",
    hint: 'Any tag, direct or inherited, or one of a list: {"any_of": ["pii", "public"]}.',
  },
  {
    type: PolicyType.NAMING_PATTERN,
    label: "Naming pattern",
    example: '{"pattern": "[a-z0-9_]+"}',
    hint: "A regular expression that the whole of the object’s own name must match.",
  },
  {
    type: PolicyType.CUSTOM,
    label: "Custom",
    example: "{}",
    hint: "Any JSON object, for engines to read. Tarn does not check it.",
  },
];

export function explain(type: PolicyType): Explained {
  return POLICY_TYPES.find((it) => it.type === type) ?? { type, label: "Unknown", example: "{}", hint: "" };
}

export function kindsOf({ kinds }: Policy): string {
  return kinds.join(", ") || "Every kind";
}
