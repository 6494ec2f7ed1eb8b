#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { describeFailure } from './failure.ts';
import { type Flags, listFlags, readSettings } from './settings.ts';

const { version, description } = createRequire(import.meta.url)('../../package.json') as {
  version: string;
  description: string;
};

const program = new Command('grainyard').description(description).version(version);

const serveCommand = program
  .command('serve')
  .description('run the API and the built-in agent')
  .addHelpText('after', '\nSecrets have no flag: DATABASE_URL, GRAINYARD_ADMIN_TOKEN, GRAINYARD_SECRET_KEY.')
  .action(async (flags: Flags) => {
    const settings = readSettings(flags, process.env);
    // Loaded late, so that --help and a mistaken setting are answered at once.
    const { serve } = await import('./serve.ts');
    await serve(settings);
  });
for (const { flag, help } of listFlags()) serveCommand.option(flag, help);

try {
  await program.parseAsync();
} catch (error) {
  console.error(describeFailure(error));
  process.exit(1);
}
