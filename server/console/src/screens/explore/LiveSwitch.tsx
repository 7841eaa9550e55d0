import type { Timestamp } from "@bufbuild/protobuf/wkt";
import { View } from "@proto/asset_pb";
import { RelativeTime, Switch } from "@/ui";
import styles from "./explore.module.css";
import { useLive } from "./views";

/** Says where the page's answer came from and how old it is, and switches between the index and the source. */
export function LiveSwitch({
  view,
  confirmed,
}: {
  view: View | undefined;
  confirmed: Timestamp | undefined;
}) {
  const { isLive, setLive } = useLive();
  const isUnindexed = view === View.LIVE && !isLive;
  return (
    <div className={styles.liveSwitch}>
      <span className="muted small">
        {view === View.INDEXED && (
          <>
            From the index
            {confirmed && (
              <>
                , confirmed <RelativeTime time={confirmed} />
              </>
            )}
          </>
        )}
        {view === View.LIVE && (isUnindexed ? "Not in the index" : "From the source")}
      </span>
      <Switch label="Live" checked={isLive || isUnindexed} disabled={isUnindexed} onChange={setLive} />
    </div>
  );
}
