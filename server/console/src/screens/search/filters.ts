function piecesOf(query: string): string[] {
  return query.match(/(?:"[^"]*"?|[^\s"])+/g) ?? [];
}

function isFilter(piece: string, field: string, value: string): boolean {
  return piece.replaceAll('"', "").toLowerCase() === `${field}:${value}`.toLowerCase();
}

export function filterText(field: string, value: string): string {
  return /\s/.test(value) ? `${field}:"${value}"` : `${field}:${value}`;
}

export function hasFilter(query: string, field: string, value: string): boolean {
  return piecesOf(query).some((piece) => isFilter(piece, field, value));
}

/** The query with a filter such as `kind:view` added, or taken out if it is there. */
export function toggleFilter(query: string, field: string, value: string): string {
  const others = piecesOf(query).filter((piece) => !isFilter(piece, field, value));
  return (hasFilter(query, field, value) ? others : [...others, filterText(field, value)]).join(" ");
}

/** Without a filter at its end whose value has yet to be typed, which the server would refuse. */
export function withoutOpenFilter(query: string): string {
  return query.replace(/(^|\s)\w+:"?$/, "").trim();
}
