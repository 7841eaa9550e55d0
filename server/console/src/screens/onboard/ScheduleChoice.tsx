import { useState } from "react";
import { OnboardingService } from "@proto/onboarding_pb";
import type { Schedule } from "@proto/schedule_pb";
import { call, useAction } from "@/api";
import { Button, describeSchedule, ErrorNotice, Facts, sentenceCase, TextField, TIME_ZONES } from "@/ui";
import { NextTimes } from "../items/ItemSchedule";
import styles from "./onboard.module.css";

const PRESETS = ["hourly", "daily", "weekdays", "weekly"];

interface ScheduleChoiceProps {
  /** The onboarding's resource name. */
  name: string;
  value: Schedule | undefined;
  onChange: (schedule: Schedule | undefined) => void;
}

/** A preset, cron or English, which the server turns into a schedule with its next times. */
export function ScheduleChoice({ name, value, onChange }: ScheduleChoiceProps) {
  const [text, setText] = useState("");
  const [timeZone, setTimeZone] = useState(
    value?.timeZone || Intl.DateTimeFormat().resolvedOptions().timeZone,
  );
  const suggest = useAction(
    (text: string) => call(OnboardingService.method.suggestSchedule, { name, text, timeZone }),
    {
      inlineError: true,
      readOnly: true,
      onSuccess: (schedule) => onChange(schedule),
    },
  );
  function take(words: string) {
    setText(words);
    if (words.trim()) return suggest.mutate(words);
    suggest.reset();
    onChange(undefined);
  }
  const retake = () => text.trim() && take(text);
  return (
    <>
      <div className="row wrap">
        {PRESETS.map((preset) => (
          <Button key={preset} size="small" onClick={() => take(preset)}>
            {sentenceCase(preset)}
          </Button>
        ))}
        <Button size="small" variant="ghost" onClick={() => take("")}>
          No schedule
        </Button>
      </div>
      <div className={styles.inline}>
        <TextField
          label="In English or cron"
          className="grow"
          placeholder="every weekday at 4pm"
          value={text}
          onChange={setText}
          onKeyDown={(event) => {
            if (event.key !== "Enter") return;
            event.preventDefault();
            retake();
          }}
        />
        <TextField
          label="Time zone"
          className={styles.zone}
          suggestions={TIME_ZONES}
          value={timeZone}
          onChange={setTimeZone}
          onBlur={() => value && value.timeZone !== timeZone && retake()}
        />
        <Button disabled={!text.trim()} busy={suggest.isPending} onClick={retake}>
          Use this
        </Button>
      </div>
      <ErrorNotice error={suggest.error} />
      <div role="status">
        <Facts
          entries={[
            ["Runs", value ? <strong>{describeSchedule(value)}</strong> : "Only when started by hand"],
            ["Next times", value && value.nextTimes.length > 0 && <NextTimes schedule={value} />],
          ]}
        />
      </div>
    </>
  );
}
