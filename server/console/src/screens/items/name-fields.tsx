import type { ReactNode } from "react";
import { LabelService } from "@proto/label_pb";
import { fullNameOf, lastPart, parent, useAll } from "@/api";
import { TextField } from "@/ui";
import { managedName } from "@/api/managed-names";

interface NameProps {
  value: string;
  onChange: (value: string) => void;
}

/** The name of a table or a flow, which says where it will be. */
export function ManagedNameField({ label = "Name", value, onChange }: NameProps & { label?: string }) {
  const hint = value.trim()
    ? `Its full name is ${fullNameOf(managedName("tables", value))}`
    : "In General.default, unless you write schema.name or catalog.schema.name.";
  return <TextField label={label} required mono hint={hint} value={value} onChange={onChange} />;
}

/** One of the labels, or the name of a new one. */
export function LabelField({
  label = "Label",
  required,
  ...field
}: NameProps & {
  label?: string;
  hint?: ReactNode;
  required?: boolean;
  placeholder?: string;
  className?: string;
}) {
  const { items } = useAll(LabelService.method.listLabels, { parent }, (page) => page.labels);
  return (
    <TextField
      label={label}
      required={required}
      placeholder={required ? "An existing label, or a new one" : "Uncataloged"}
      suggestions={items.map(({ name }) => lastPart(name))}
      {...field}
    />
  );
}
