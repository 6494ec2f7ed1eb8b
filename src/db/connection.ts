import { Socket } from 'node:net';
import pg from 'pg';
import { readDatabaseUrl } from './url.ts';

const CONNECT_MS = 3000;
const TICK_MS = 100;
const SILENCE_MS = 1500;
const POOL_WAIT_MS = 10_000;

const SESSION = [
  // Prisma's adapter reads and writes times as if the session were in UTC.
  'TimeZone=UTC',
  // Prisma names this schema, where plain SQL would prefer one that is named like the user.
  'search_path=public',
  // A process that is frozen or cut off must not keep its locks, or its place among the connections.
  'idle_in_transaction_session_timeout=10s',
  'tcp_user_timeout=30s',
  'tcp_keepalives_idle=15',
  'tcp_keepalives_interval=5',
];

/**
 * Whether a session is at work, or was a moment ago. One that waits for the rest of a large
 * message gets longer, because a slow link still carries what the kernel has buffered.
 */
const IS_AT_WORK = `
  SELECT FROM pg_stat_activity WHERE pid = $1 AND (
    state_change > now() - CASE state WHEN 'active' THEN interval '30 s' ELSE interval '0.5 s' END
    OR (state NOT LIKE 'idle%' AND wait_event_type IS DISTINCT FROM 'Client'))`;

/**
 * A client that finds out when its connection has gone silent, which TCP takes a quarter of an hour to do.
 * A slow query is silent too, so a second connection asks Postgres which of the two it is.
 */
export class Connection extends pg.Client {
  declare private readonly readyForQuery: boolean;
  declare readonly processID: number;

  constructor({ connectionString, lock_timeout }: pg.ClientConfig = {}) {
    const url = readDatabaseUrl(connectionString);
    const options = [url.options, ...SESSION.map((setting) => `-c ${setting}`)].join(' ');
    super({ ...url, lock_timeout, options, keepAlive: true });
    const reprieve = cutOffSoon(this);
    this.once('connect', reprieve).connection.once('end', reprieve);
    // A lost connection fails its own query; without a listener it would also end the process.
    this.on('error', () => undefined);
    this.once('connect', () => {
      const socket = this.connection.stream;
      if (!(socket instanceof Socket)) return;
      socket.setTimeout(SILENCE_MS).on('timeout', () => void this.examine(socket, connectionString));
    });
  }

  /** False as soon as a COMMIT or a ROLLBACK has been sent. */
  isIdleInTransaction(): boolean {
    return this.readyForQuery && this.getTransactionStatus() === 'T';
  }

  private async examine(socket: Socket, url?: string): Promise<void> {
    if (socket.writableEnded) {
      socket.destroy();
    } else if (this.readyForQuery) {
      // A listener asks nothing, so it would never learn that it has gone deaf.
      if (this.listenerCount('notification') > 0) await this.query('SELECT').catch(() => undefined);
    } else {
      const { bytesRead } = socket;
      if ((await isAtWork(url, this.processID)) || socket.bytesRead > bytesRead)
        socket.setTimeout(SILENCE_MS);
      else socket.destroy(new Error('Connection terminated: the database has gone silent'));
    }
  }
}

type Borrower = (error: Error | undefined, client: pg.PoolClient | undefined, release: Release) => void;
type Release = (error?: Error | boolean) => void;

/**
 * Overlooks a second release. graphile-worker makes one if its LISTEN fails while it stops, and
 * the error that pg throws for that would end the process.
 */
class Pool extends pg.Pool {
  override connect(): Promise<pg.PoolClient>;
  override connect(borrower: Borrower): void;
  override connect(borrower?: Borrower): Promise<pg.PoolClient> | undefined {
    if (!borrower) return super.connect();
    // Despite pg's types, a pool that has ended, or was waited for too long, gives nothing to release with.
    super.connect((error, client, release?: Release) => {
      let isReleased = false;
      borrower(error, client, (fault) => {
        if (!isReleased) release?.(fault);
        isReleased = true;
      });
    });
    return undefined;
  }
}

/** The connections that pools have lent, by their sessions' process ids. Each loan is a new object. */
const loans = new Map<number, { connection: Connection }>();

/** Gives access to the connection of a session's open transaction, for as long as that transaction lasts. */
export function joinTransaction(pid: number): () => Connection {
  const loan = loans.get(pid);
  return () => {
    if (loan && loans.get(pid) === loan && loan.connection.isIdleInTransaction()) return loan.connection;
    throw new Error('Connection terminated: the transaction is over');
  };
}

export function openPool(url: string, limits: Pick<pg.PoolConfig, 'max' | 'lock_timeout'>): pg.Pool {
  const pool = new Pool({
    ...limits,
    connectionString: url,
    Client: Connection,
    connectionTimeoutMillis: POOL_WAIT_MS,
  });
  // An idle connection that is lost is simply replaced.
  pool.on('error', () => undefined);
  pool.on('acquire', (connection) => {
    if (connection instanceof Connection) loans.set(connection.processID, { connection });
  });
  pool.on('release', (_error, connection) => {
    if (connection instanceof Connection) loans.delete(connection.processID);
  });
  // graphile-worker warns of a pool that has no such listener.
  pool.on('connect', () => undefined);
  return pool;
}

async function isAtWork(url: string | undefined, pid: number): Promise<boolean> {
  const client = new pg.Client(readDatabaseUrl(url));
  const reprieve = cutOffSoon(client);
  client.on('error', () => undefined);
  try {
    await client.connect();
    return (await client.query(IS_AT_WORK, [pid])).rowCount === 1;
  } catch (error) {
    // A database with no connection to spare is still there.
    return error instanceof pg.DatabaseError && error.code === '53300';
  } finally {
    reprieve();
    void client.end();
  }
}

/** Counts ticks, not time, so that a stall of this process is not blamed on the database. Returns what calls it off. */
function cutOffSoon(client: pg.Client): () => void {
  let left = CONNECT_MS;
  const ticks = setInterval(() => {
    left -= TICK_MS;
    if (left > 0) return;
    clearInterval(ticks);
    client.connection.stream.destroy(new Error('Connection terminated: the database does not answer'));
  }, TICK_MS).unref();
  return () => {
    clearInterval(ticks);
  };
}
