import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = process.env.TARN_URL ?? "http://127.0.0.1:8090";

export default defineConfig({
  base: "/ui/",
  plugins: [react()],
  resolve: { tsconfigPaths: true },
  // The server replaces this text in each reply.
  html: { cspNonce: "__CSP_NONCE__" },
  build: {
    // The content security policy takes fonts from files only.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
  },
  server: { host: "127.0.0.1", proxy: { "/tarn.v1.": server, "/sign-in": server } },
});
