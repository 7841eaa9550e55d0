import { CircleAlert, Compass } from "lucide-react";
import { useRouteError } from "react-router";
import { messageOf } from "@/api";
import { Button, EmptyState, LinkButton, Page } from "@/ui";

export function NotFoundPage() {
  return (
    <Page title="Not found">
      <EmptyState
        icon={Compass}
        title="There is no page at this address"
        action={<LinkButton to="/">Go home</LinkButton>}
      />
    </Page>
  );
}

export function CrashPage() {
  const error = useRouteError();
  return (
    <Page title="Something went wrong">
      <EmptyState
        icon={CircleAlert}
        title="This page could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {messageOf(error)}
      </EmptyState>
    </Page>
  );
}
