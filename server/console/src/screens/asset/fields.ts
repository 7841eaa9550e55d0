import { TypeKind, type Column, type DataType, type NestedField } from "@proto/types_pb";

/** A column, or a field somewhere inside one. */
export interface FieldRow {
  key: string;
  depth: number;
  field: Column | NestedField;
  /** Set for the column itself. */
  column?: Column;
  isOpen?: boolean;
}

/** A type in Tarn's own words, without what is nested in it. */
export function typeText(type: DataType | undefined): string {
  if (!type || type.kind === TypeKind.EXTERNAL) return type?.externalName ?? "";
  const sizes = [type.length, type.precision, type.scale].filter((size) => size !== undefined);
  const name = (TypeKind[type.kind] ?? "").toLowerCase();
  return `${name}${sizes.length ? `(${sizes.join(",")})` : ""}${type.unsigned ? " unsigned" : ""}`;
}

/** The rows to show: those under open parents or, with a filter, those that match and the way to them. */
export function fieldRows(columns: readonly Column[], open: ReadonlySet<string>, filter: string): FieldRow[] {
  const wanted = filter.toLowerCase();
  function rowsOf(field: Column | NestedField, key: string, depth: number, isInMatch: boolean): FieldRow[] {
    const matches = isInMatch || field.name.toLowerCase().includes(wanted);
    const members = field.type?.fields ?? [];
    const isOpen = !matches || open.has(key);
    const below = isOpen
      ? members.flatMap((member, place) => rowsOf(member, `${key}.${place}`, depth + 1, matches))
      : [];
    if (!matches && below.length === 0) return [];
    const column = field.$typeName === "tarn.v1.Column" ? field : undefined;
    return [{ key, depth, field, column, isOpen: members.length ? isOpen : undefined }, ...below];
  }
  return columns.flatMap((column, place) => rowsOf(column, String(place), 0, false));
}
