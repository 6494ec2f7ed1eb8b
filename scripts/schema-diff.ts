import { execa } from 'execa';

/** The SQL that would bring a migrated database to prisma/schema.prisma; empty when they agree. */
export async function diffAgainstSchema(url: string): Promise<string> {
  const { stdout } = await execa({
    preferLocal: true,
    env: { DATABASE_URL: url, CHECKPOINT_DISABLE: '1' },
  })`prisma migrate diff --from-config-datasource --to-schema prisma/schema.prisma --script`;
  return stdout.includes('This is an empty migration') ? '' : `${stdout.trim()}\n`;
}
