import type { ReactNode } from "react";
import type { LucideIcon } from "lucide-react";
import type { Provider } from "@proto/provider_pb";
import { lastPart } from "@/api";
import { ErrorNotice, Loading } from "@/ui";
import styles from "./forms.module.css";
import { Help } from "./Help";
import { iconOfType, providerTitle, useProviders } from "./providers";

interface ProviderChoiceProps {
  offers: (provider: Provider) => boolean;
  onChoose: (id: string) => void;
  /** Further `Choice`s. */
  children?: ReactNode;
}

export function ProviderChoice({ offers, onChoose, children }: ProviderChoiceProps) {
  const providers = useProviders();
  if (providers.isLoading) return <Loading />;
  const offered = providers.items
    .filter(offers)
    .map((provider) => ({ provider, id: lastPart(provider.name) }))
    .sort((a, b) => providerTitle(a.id).localeCompare(providerTitle(b.id)))
    // Providers without a catalog type, which list buckets, come last.
    .sort((a, b) => (a.provider.catalogType || Infinity) - (b.provider.catalogType || Infinity) || 0);
  return (
    <>
      <ErrorNotice error={providers.error} onRetry={providers.refetch} />
      <div className={styles.choices} role="group" aria-label="Providers">
        {offered.map(({ provider, id }) => (
          <Choice
            key={id}
            icon={iconOfType(provider.catalogType)}
            title={providerTitle(id)}
            onClick={() => onChoose(id)}
          >
            <Help text={provider.description} />
          </Choice>
        ))}
        {children}
      </div>
    </>
  );
}

interface ChoiceProps {
  icon: LucideIcon;
  title: string;
  onClick: () => void;
  children: ReactNode;
}

export function Choice({ icon: Icon, title, onClick, children }: ChoiceProps) {
  return (
    <button type="button" className={styles.choice} onClick={onClick}>
      <Icon />
      <strong>{title}</strong> <span className="muted small">{children}</span>
    </button>
  );
}
