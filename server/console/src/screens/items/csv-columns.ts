const DELIMITERS = [",", ";", "\t", "|"];
/** A title and notes may come before the header. */
const HEADER_WITHIN_ROWS = 20;
const LARGEST_FILE = 16 << 20;

export interface CsvColumn {
  name: string;
  /** Each once, in the file's order, without the empty ones. */
  values: string[];
}

function* rowsOf(text: string, delimiter: string): Generator<string[]> {
  const cells = new RegExp(
    ` *(?:"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\\r\\n]*))([${delimiter}]|[\\r\\n]+|$)`,
    "gy",
  );
  let row: string[] = [];
  for (const [, quoted, plain = "", end] of text.matchAll(cells)) {
    row.push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (end === delimiter) continue;
    if (row.some(Boolean)) yield row;
    row = [];
  }
}

/** The first of the fullest rows near the top, and the delimiter that gives it. */
function findHeader(text: string): { delimiter: string; place: number } {
  let best = { delimiter: ",", place: 0, width: 0 };
  for (const delimiter of DELIMITERS) {
    const rows: string[][] = [];
    for (const row of rowsOf(text, delimiter)) if (rows.push(row) === HEADER_WITHIN_ROWS) break;
    rows.forEach((row, place) => {
      // A row that is wider than all below it has a stray delimiter.
      const isBorneOut = rows.slice(place + 1).some(({ length }) => length === row.length);
      const width = row.filter(Boolean).length;
      if (isBorneOut && width > best.width) best = { delimiter, place, width };
    });
  }
  return best;
}

/** The columns of a CSV file, for someone to pick one and look over its values. */
export async function readCsvColumns(file: File): Promise<CsvColumn[]> {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is larger than 16 MiB.`);
  const text = await file.text();
  if (/[\0\uFFFD]/.test(text)) throw new Error(`${file.name} is not UTF-8 text. Save it as CSV in UTF-8.`);
  const { delimiter, place } = findHeader(text);
  const [header, ...rows] = [...rowsOf(text, delimiter)].slice(place);
  if (!header || rows.length === 0) throw new Error(`${file.name} has no rows under a header.`);
  const doubtful = rows.find(
    (row) => row.slice(header.length).some(Boolean) || row.some((it) => it.startsWith('"')),
  );
  if (doubtful) {
    const row = doubtful.join(delimiter).slice(0, 80);
    throw new Error(`A row has more fields than the header, or a quote that is not closed: ${row}`);
  }
  return header.map((name, column) => ({
    name: name || `Column ${column + 1}`,
    values: [...new Set(rows.map((row) => row[column] ?? "").filter(Boolean))],
  }));
}
