import clsx from "clsx";
import { MessagesSquare, SendHorizontal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { ChatRole, OnboardingService, type Onboarding } from "@proto/onboarding_pb";
import { call, useAction } from "@/api";
import { Button, EmptyState, ErrorNotice, TextArea } from "@/ui";
import styles from "./Chat.module.css";
import { adopt } from "./onboarding";

export function Chat({ onboarding: { name, messages } }: { onboarding: Onboarding }) {
  const [text, setText] = useState("");
  const log = useRef<HTMLDivElement>(null);
  const say = useAction(
    async ({ text }: { text: string; after: number }) => {
      setText("");
      // A call that fails adds nothing, so what was said goes back in the box.
      await adopt(call(OnboardingService.method.chatOnboarding, { name, text })).catch((error: unknown) => {
        setText((typed) => typed || text);
        throw error;
      });
    },
    { inlineError: true, readOnly: true },
  );
  const waiting = say.isPending && say.variables.after === messages.length ? say.variables.text : undefined;
  useEffect(() => {
    log.current?.scrollTo({ top: log.current.scrollHeight });
  }, [messages.length, waiting]);

  function send() {
    if (text.trim() && !say.isPending) say.mutate({ text, after: messages.length });
  }

  return (
    <div className={styles.chat}>
      <div ref={log} className={styles.log} role="log" aria-label="Chat" tabIndex={0}>
        {messages.length === 0 && !waiting && (
          <EmptyState icon={MessagesSquare} title="What data do you want?">
            Such as “daily weather for the Nordic capitals”. Leave keys and passwords out: they go in a secret
            later.
          </EmptyState>
        )}
        {messages.map(({ role, text }, place) => (
          <Message key={place} isOwn={role === ChatRole.USER} text={text} />
        ))}
        {waiting && (
          <>
            <Message isOwn text={waiting} />
            <p className="muted" aria-busy="true">
              The model is answering…
            </p>
          </>
        )}
        <ErrorNotice error={say.error} />
      </div>
      <div className={styles.composer}>
        <TextArea
          label="Message"
          hideLabel
          autoFocus
          rows={1}
          className="grow"
          placeholder="Write a message"
          value={text}
          onChange={setText}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            send();
          }}
        />
        <Button icon={SendHorizontal} busy={say.isPending} onClick={send}>
          Send
        </Button>
      </div>
    </div>
  );
}

function Message({ isOwn, text }: { isOwn: boolean; text: string }) {
  return (
    <p className={clsx("prose", styles.message, isOwn && styles.own)}>
      <span className="visually-hidden">{isOwn ? "You: " : "Model: "}</span>
      {text}
    </p>
  );
}
