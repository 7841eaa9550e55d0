import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { SettingType, type Setting } from "@proto/provider_pb";
import { SecretService } from "@proto/secret_pb";
import { lastPart, parent, useAll } from "@/api";
import { IconButton, Menu, SelectField, TextArea, TextField } from "@/ui";
import styles from "./forms.module.css";
import { Help } from "./Help";

interface Value {
  value: string;
  error?: string;
  onChange: (value: string) => void;
}

/** The control for one of a provider's settings. Empty stands for the setting's default. */
export function SettingField({ setting, ...state }: Value & { setting: Setting }) {
  const { key, help, type, required, defaultValue, endpoint } = setting;
  const field = { ...state, label: required ? `${key} (required)` : key, hint: help && <Help text={help} /> };
  if (setting.secret) return <SecretField {...field} />;
  if (type === SettingType.PEM) return <TextArea mono className={styles.whole} {...field} />;
  if (type === SettingType.CHOICE || type === SettingType.BOOLEAN) {
    const choices = type === SettingType.CHOICE ? setting.choices : ["true", "false"];
    // A saved value may be spelt in a way that the provider accepts without listing it.
    const values = [...new Set(["", ...choices, state.value])];
    const unset = defaultValue ? `Default (${defaultValue})` : "Not set";
    return <SelectField options={values.map((value) => ({ value, label: value || unset }))} {...field} />;
  }
  return (
    <TextField
      className={required || endpoint ? styles.whole : undefined}
      inputMode={type === SettingType.INTEGER || type === SettingType.NUMBER ? "decimal" : undefined}
      placeholder={defaultValue}
      aria-required={required}
      {...field}
    />
  );
}

const REFERENCE = /^\$\{secret:[^}]+\}$/;

/** A value that is typed unseen, or a reference to a key of a named secret. */
export function SecretField({
  label,
  hint,
  value,
  error,
  onChange,
}: Value & { label: string; hint: ReactNode }) {
  const secrets = useAll(SecretService.method.listSecrets, { parent }, (page) => page.secrets);
  const keys = secrets.items.flatMap(({ name, properties }) =>
    Object.keys(properties).map((key) => `${lastPart(name)}.${key}`),
  );
  return (
    <div className={styles.secret}>
      <TextField
        {...{ label, hint, value, error, onChange }}
        className="grow"
        type={REFERENCE.test(value) ? "text" : "password"}
        autoComplete="new-password"
        // A saved value is a mask, which is kept or replaced whole.
        onFocus={(event) => event.target.select()}
      />
      {keys.length > 0 && (
        <Menu
          label="Named secrets"
          heading="Use a named secret"
          items={keys.map((key) => ({ label: key, onSelect: () => onChange(`\${secret:${key}}`) }))}
        >
          <IconButton variant="secondary" icon={LockKeyhole} label={`Use a named secret for ${label}`} />
        </Menu>
      )}
    </div>
  );
}
