import type { OnboardedTap } from "@proto/onboarding_pb";
import { TapService } from "@proto/tap_pb";
import { resourceName, useRpc } from "@/api";
import { Loaded } from "@/ui";
import { CodeEditor } from "@/ui/CodeEditor";

/** A tap's script, to read. An onboarding with many leaves some out of its reply. */
export function Script({ tap: { tap, script, packages } }: { tap: OnboardedTap }) {
  const saved = useRpc(TapService.method.getTap, !script && { name: resourceName("taps", tap) });
  const editor = (text: string) => <CodeEditor label={`Script of ${tap}`} language="python" value={text} />;
  return (
    <>
      {script ? editor(script) : <Loaded query={saved}>{(it) => editor(it.script || it.endpoint)}</Loaded>}
      {packages.length > 0 && <p className="muted">It installs {packages.join(", ")}.</p>}
    </>
  );
}
