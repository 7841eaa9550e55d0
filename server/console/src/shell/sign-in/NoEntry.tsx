import { MetalakeService } from "@proto/metalake_pb";
import { lastPart, metalake, useAll } from "@/api";
import { addressOf, signOut } from "@/api/session";
import { Button, ErrorNotice } from "@/ui";
import { Entrance } from "./Entrance";

/** The server is down, or the metalake is not one that this person can use. */
export function NoEntry({ error, onRetry }: { error: Error; onRetry: () => void }) {
  const { items } = useAll(MetalakeService.method.listMetalakes, {}, (page) => page.metalakes);
  const others = items
    .filter((other) => other.inUse)
    .map((other) => lastPart(other.name))
    .filter((id) => id !== metalake);
  return (
    <Entrance title={others.length ? "Choose a metalake" : "Tarn cannot be opened"}>
      <ErrorNotice error={error} onRetry={onRetry} />
      {others.map((id) => (
        <Button key={id} onClick={() => location.assign(`${addressOf(id)}/`)}>
          {id}
        </Button>
      ))}
      <Button variant="ghost" onClick={signOut}>
        Sign out
      </Button>
    </Entrance>
  );
}
