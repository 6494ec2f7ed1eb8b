import { defineConfig } from 'vite';

export default defineConfig({
  root: 'src/portal',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/portal',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    license: { fileName: 'licenses.md' },
    // "use client" is for servers that render React, and means nothing here.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
