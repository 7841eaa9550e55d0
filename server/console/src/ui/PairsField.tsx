import { Plus, X } from "lucide-react";
import { Button, IconButton } from "./Button";
import { TextField } from "./fields";

export type Pair = [key: string, value: string];

/** The pairs as a map, without the rows that were left blank. */
export function mapOfPairs(pairs: readonly Pair[]): Record<string, string> {
  return Object.fromEntries(pairs.filter(([key, value]) => key || value));
}

interface PairsFieldProps {
  /** What one pair is, in lower case, such as `property`. */
  noun: string;
  pairs: readonly Pair[];
  onChange: (pairs: Pair[]) => void;
  /** Hides the values as they are typed. */
  secret?: boolean;
}

/** Rows of a key and its value. */
export function PairsField({ noun, pairs, onChange, secret }: PairsFieldProps) {
  return (
    <div className="stack tight">
      {pairs.map(([key, value], place) => (
        <div key={place} className="row">
          <TextField
            label={`Key ${place + 1}`}
            hideLabel
            placeholder="Key"
            mono
            className="grow"
            value={key}
            onChange={(key) => onChange(pairs.with(place, [key, value]))}
          />
          <TextField
            label={`Value ${place + 1}`}
            hideLabel
            placeholder="Value"
            className="grow"
            type={secret ? "password" : "text"}
            autoComplete={secret ? "new-password" : "off"}
            onFocus={(event) => secret && event.target.select()}
            value={value}
            onChange={(value) => onChange(pairs.with(place, [key, value]))}
          />
          <IconButton
            icon={X}
            label={`Remove ${noun} ${key || place + 1}`}
            onClick={() => onChange(pairs.toSpliced(place, 1))}
          />
        </div>
      ))}
      <div>
        <Button size="small" icon={Plus} onClick={() => onChange([...pairs, ["", ""]])}>
          Add {noun}
        </Button>
      </div>
    </div>
  );
}
