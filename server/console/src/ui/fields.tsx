import clsx from "clsx";
import { Search } from "lucide-react";
import { useId, type ComponentProps, type ReactNode } from "react";
import styles from "./fields.module.css";

interface Labelled {
  label: string;
  /** Keeps the label for screen readers only, as in a toolbar. */
  hideLabel?: boolean;
  hint?: ReactNode;
  error?: string;
  className?: string;
}

interface ControlProps {
  id: string;
  className: string | undefined;
  "aria-describedby": string | undefined;
  "aria-invalid": true | undefined;
}

type Native<Tag extends "input" | "textarea" | "select"> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange" | "children"
>;
type TextProps = Labelled & { value: string; onChange: (value: string) => void; mono?: boolean };

/** A label, a hint and an error around any control. */
export function Field({
  label,
  hideLabel,
  hint,
  error,
  className,
  children,
}: Labelled & { children: (control: ControlProps) => ReactNode }) {
  const id = useId();
  const note = error || hint;
  return (
    <div className={clsx(styles.field, className)}>
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : styles.label}>
        {label}
      </label>
      {children({
        id,
        className: styles.control,
        "aria-describedby": note ? `${id}-note` : undefined,
        "aria-invalid": error ? true : undefined,
      })}
      {note && (
        <span id={`${id}-note`} className={error ? styles.error : styles.hint}>
          {note}
        </span>
      )}
    </div>
  );
}

export function TextField({
  label,
  hideLabel,
  hint,
  error,
  className,
  onChange,
  mono,
  suggestions,
  ...rest
}: TextProps & Native<"input"> & { suggestions?: readonly string[] }) {
  return (
    <Field {...{ label, hideLabel, hint, error, className }}>
      {(control) => (
        <>
          <input
            autoComplete="off"
            spellCheck={false}
            list={suggestions && `${control.id}-list`}
            {...control}
            className={clsx(control.className, mono && "mono")}
            onChange={(event) => onChange(event.target.value)}
            {...rest}
          />
          {suggestions && (
            <datalist id={`${control.id}-list`}>
              {suggestions.map((value) => (
                <option key={value} value={value} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}

export function TextArea({
  label,
  hideLabel,
  hint,
  error,
  className,
  onChange,
  mono,
  ...rest
}: TextProps & Native<"textarea">) {
  return (
    <Field {...{ label, hideLabel, hint, error, className }}>
      {(control) => (
        <textarea
          rows={3}
          {...control}
          className={clsx(control.className, mono && "mono")}
          onChange={(event) => onChange(event.target.value)}
          {...rest}
        />
      )}
    </Field>
  );
}

export interface Option<Value> {
  value: Value;
  label: string;
  disabled?: boolean;
}

type SelectProps<Value> = Labelled &
  Native<"select"> & { value: Value; options: readonly Option<Value>[]; onChange: (value: Value) => void };

export function SelectField<Value extends string | number>({
  label,
  hideLabel,
  hint,
  error,
  className,
  options,
  onChange,
  ...rest
}: SelectProps<Value>) {
  function choose(index: number) {
    const option = options[index];
    if (option) onChange(option.value);
  }
  return (
    <Field {...{ label, hideLabel, hint, error, className }}>
      {(control) => (
        <select {...control} onChange={(event) => choose(event.target.selectedIndex)} {...rest}>
          {options.map(({ value, label, disabled }) => (
            <option key={value} value={value} disabled={disabled}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function FileField({
  label,
  hideLabel,
  hint,
  error,
  className,
  onChange,
  ...rest
}: Labelled & Native<"input"> & { onChange: (file: File | undefined) => void }) {
  return (
    <Field {...{ label, hideLabel, hint, error, className }}>
      {(control) => (
        <input type="file" {...control} onChange={(event) => onChange(event.target.files?.[0])} {...rest} />
      )}
    </Field>
  );
}

type CheckboxProps = Omit<Labelled, "error"> &
  Native<"input"> & { checked: boolean; onChange: (checked: boolean) => void };

/** With `type="radio"` and a shared `name`, one of several choices. */
export function Checkbox({ label, hideLabel, hint, className, onChange, ...rest }: CheckboxProps) {
  const id = useId();
  return (
    <span className={clsx(styles.check, className)}>
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-note` : undefined}
        onChange={(event) => onChange(event.target.checked)}
        {...rest}
      />
      <label htmlFor={id} className={clsx(hideLabel && "visually-hidden")}>
        {label}
      </label>
      {hint && (
        <span id={`${id}-note`} className={styles.hint}>
          {hint}
        </span>
      )}
    </span>
  );
}

/** A checkbox that takes effect at once. */
export function Switch(props: CheckboxProps) {
  return <Checkbox role="switch" {...props} />;
}

export function SearchField({
  label,
  onChange,
  className,
  ...rest
}: Pick<TextProps, "label" | "value" | "onChange"> & Native<"input">) {
  return (
    <span className={clsx(styles.search, className)}>
      <Search size={14} />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        className={styles.control}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
    </span>
  );
}
