import { ArrowRight, Sparkles, Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { OnboardingService, type Onboarding } from "@proto/onboarding_pb";
import { call, parent, useAction, usePaged } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  Button,
  Card,
  ConfirmDialog,
  DataTable,
  EmptyState,
  ErrorNotice,
  IconButton,
  Page,
  RelativeTime,
  ResourceLink,
  Section,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { LabelField } from "../items/name-fields";
import { submitting } from "../items/SaveBar";
import styles from "./onboard.module.css";
import { STEPS } from "./onboarding";

const { listOnboardings, createOnboarding, deleteOnboarding } = OnboardingService.method;

export function OnboardingsPage() {
  const navigate = useNavigate();
  const dialog = useDialog();
  const [label, setLabel] = useState("");
  const list = usePaged(listOnboardings, { parent }, (page) => page.onboardings);
  const begin = useAction(() => call(createOnboarding, { parent, onboarding: { label } }), {
    inlineError: true,
    onSuccess: ({ name }) => navigate(paths.onboarding(name)),
  });
  const remove = ({ name, label }: Onboarding) =>
    dialog.show(
      <ConfirmDialog
        title={`Delete the onboarding for ${label}?`}
        description="Its chat and choices go. The taps, pipelines and tables that it created stay."
        submitLabel="Delete"
        onSubmit={() => call(deleteOnboarding, { name })}
        onClose={dialog.close}
      />,
    );
  return (
    <Page
      title="Onboard"
      description="From a request in plain English, or an OpenAPI document, to taps, pipelines and landed tables."
    >
      <Card title="Bring in a source">
        <form className={styles.inline} onSubmit={submitting(begin)}>
          <LabelField required className={styles.field} value={label} onChange={setLabel} />
          <Button type="submit" variant="primary" busy={begin.isPending}>
            Begin <ArrowRight />
          </Button>
        </form>
        <p className="muted">
          All that is created gets this label, and can be edited afterwards like any other item.
        </p>
        <ErrorNotice error={begin.error} />
      </Card>
      <Section title="Your onboardings">
        <DataTable
          label="Onboardings"
          list={list}
          rowKey={({ name }) => name}
          columns={[
            { header: "Label", cell: ({ name, label }) => <ResourceLink name={name}>{label}</ResourceLink> },
            {
              header: "Source",
              cell: ({ source }) => source || <span className="muted">Not chosen yet</span>,
            },
            { header: "Next step", width: 170, cell: (onboarding) => <NextStep onboarding={onboarding} /> },
            { header: "Begun", width: 140, cell: ({ audit }) => <RelativeTime time={audit?.createTime} /> },
            {
              header: "Actions",
              hideHeader: true,
              width: 52,
              cell: (it) => (
                <IconButton
                  size="small"
                  icon={Trash2}
                  label={`Delete the onboarding for ${it.label}`}
                  onClick={() => remove(it)}
                />
              ),
            },
          ]}
          empty={
            <EmptyState icon={Sparkles} title="None yet">
              Progress is kept, so you can leave one and go on with it from here.
            </EmptyState>
          }
        />
      </Section>
      {dialog.shown}
    </Page>
  );
}

function NextStep({ onboarding }: { onboarding: Onboarding }) {
  const next = STEPS.find(({ step }) => step === onboarding.step);
  if (!next) return <Badge tone="success">Done</Badge>;
  return (
    <Badge tone="accent">
      {next.step} of {STEPS.length}: {next.title}
    </Badge>
  );
}
