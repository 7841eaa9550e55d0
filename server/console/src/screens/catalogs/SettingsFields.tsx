import clsx from "clsx";
import { ConnectionService } from "@proto/connection_pb";
import type { Provider, Setting } from "@proto/provider_pb";
import { lastPart, parent, useAll } from "@/api";
import { SelectField } from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import styles from "./forms.module.css";
import type { Properties } from "./providers";
import { SettingField } from "./SettingField";

const CLOUDS = { "s3-": "Amazon S3", "gcs-": "Google Cloud Storage", "azure-": "Azure Storage" };
const NAMES_SOMEONE = /user|(client|key|tenant).id/;
const [MAIN, CREDENTIALS, MORE] = ["", "Credentials", "More settings"];

function groupOf(provider: Provider, setting: Setting): string {
  // Beside a catalog, a cloud's settings only open the files that the catalog points to.
  const cloud = Object.entries(CLOUDS).find(([prefix]) => setting.key.startsWith(prefix));
  if (cloud && provider.catalogType) return `Files in ${cloud[1]}`;
  if (setting.secret || NAMES_SOMEONE.test(setting.key)) return CREDENTIALS;
  const isMain = setting.required || setting.perCatalog || (setting.endpoint && !provider.catalogType);
  return isMain ? MAIN : MORE;
}

interface SettingsFieldsProps {
  provider: Provider;
  offers: (setting: Setting) => boolean;
  values: Properties;
  /** The server's objections, by the path of their field. */
  violations: Record<string, string>;
  onChange: (values: Properties) => void;
}

/** The form that a provider's declaration of its settings gives. */
export function SettingsFields({ provider, offers, values, violations, onChange }: SettingsFieldsProps) {
  const settings = provider.settings.filter(offers);
  const inGroup = (group: string) => settings.filter((setting) => groupOf(provider, setting) === group);
  const errorOf = (key: string) =>
    Object.entries(violations).find(([path]) => `.${path}`.endsWith(`.properties.${key}`))?.[1];
  const fields = (group: string) => (
    <div className={styles.grid}>
      {inGroup(group).map((setting) => (
        <SettingField
          key={setting.key}
          setting={setting}
          value={values[setting.key] ?? ""}
          error={errorOf(setting.key)}
          onChange={(value) => onChange({ ...values, [setting.key]: value })}
        />
      ))}
    </div>
  );
  const groups = new Set(settings.map((setting) => groupOf(provider, setting)));
  const folded = [...groups].filter((group) => group !== MAIN && group !== CREDENTIALS).sort();
  return (
    <div className="stack">
      {groups.has(MAIN) && fields(MAIN)}
      {groups.has(CREDENTIALS) && (
        <fieldset className={clsx("stack", styles.credentials)} aria-label={CREDENTIALS}>
          <div>
            <h3>{CREDENTIALS}</h3>
            <p className="muted small">Passwords and tokens are stored encrypted, and never shown again.</p>
          </div>
          {fields(CREDENTIALS)}
        </fieldset>
      )}
      {folded.map((group) => (
        <Disclosure
          key={group}
          title={group}
          wanted={inGroup(group).some(({ key }) => values[key] || errorOf(key))}
        >
          {fields(group)}
        </Disclosure>
      ))}
    </div>
  );
}

interface ConnectionChoiceProps {
  provider: Provider;
  value: string;
  onChange: (connection: string) => void;
}

/** Offers the saved connections to a provider, if there are any. */
export function ConnectionChoice({ provider, value, onChange }: ConnectionChoiceProps) {
  const all = useAll(ConnectionService.method.listConnections, { parent }, (page) => page.connections);
  const options = all.items
    .filter((connection) => connection.provider === lastPart(provider.name))
    .map(({ name, endpoint }) => ({ value: name, label: `${lastPart(name)} (${endpoint})` }));
  if (options.length === 0) return null;
  return (
    <SelectField
      label="Connect with"
      value={value}
      options={[{ value: "", label: "Settings of its own" }, ...options]}
      onChange={onChange}
    />
  );
}
