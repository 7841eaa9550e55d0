import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { RouterProvider } from "react-router/dom";
import { queryClient } from "./api/hooks";
import { nonce } from "./app/nonce";
import { createRouter } from "./app/router";
import { applyTheme, savedTheme } from "./app/theme";
import { arrive } from "./shell/sign-in/arrive";
import { SessionGate } from "./shell/sign-in/SessionGate";

setNonce(nonce);
applyTheme(savedTheme());

void arrive().then((problem) => {
  createRoot(document.getElementById("root")!).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <SessionGate problem={problem}>
          <RouterProvider router={createRouter()} />
        </SessionGate>
      </QueryClientProvider>
    </StrictMode>,
  );
});
