import { lazy, Suspense } from "react";
import type { Asset, Function as Routine } from "@proto/asset_pb";
import { CopyButton, Loading, Section } from "@/ui";

const CodeEditor = lazy(async () => ({ default: (await import("@/ui/CodeEditor")).CodeEditor }));

interface Source {
  title: string;
  language: "sql" | "python" | "text";
  text: string;
}

function routineSource(
  name: string,
  { parameters, returnType, language, routineBody, definition }: Routine,
): Source {
  const signature = `${name}(${parameters.map((it) => `${it.name} ${it.dataType}`.trim()).join(", ")})`;
  const isPython = /python/i.test(language);
  return {
    title: returnType ? `${signature} → ${returnType}` : signature,
    language: isPython ? "python" : routineBody === "SQL" ? "sql" : "text",
    text: definition,
  };
}

/** The texts that define an asset: a view's SQL, a function's bodies, a topic's schemas. */
export function definitionsOf({ shortName, detail }: Asset): Source[] {
  switch (detail.case) {
    case "table": {
      const view = detail.value.view;
      return view?.sql
        ? [{ title: view.dialect ? `Query (${view.dialect})` : "Query", language: "sql", text: view.sql }]
        : [];
    }
    case "function":
      return [detail.value, ...detail.value.overloads].map((routine) => routineSource(shortName, routine));
    case "topic":
      return [detail.value.keySchema, detail.value.valueSchema].flatMap((schema) =>
        schema
          ? {
              title: `${schema.subject}, version ${schema.version} (${schema.format})`,
              language: "text",
              text: schema.definition,
            }
          : [],
      );
    default:
      return [];
  }
}

export function Definition({ asset }: { asset: Asset }) {
  return (
    <Suspense fallback={<Loading />}>
      {definitionsOf(asset).map(({ title, language, text }) => (
        <Section key={title} title={title} actions={text && <CopyButton text={text} />}>
          {text ? (
            <CodeEditor label={title} language={language} value={text} />
          ) : (
            <p className="muted">The source does not give its text.</p>
          )}
        </Section>
      ))}
    </Suspense>
  );
}
