import { PROTOCOL_VERSION } from './messages.ts';

// The protocol over HTTP. Each call is a POST of one JSON value to CALLS_PATH/VERSION/NAME, with the agent's or the
// run's token as a bearer token. The reply is one JSON value, or an error as in the API.

export const CALLS_PATH = '/api/agent';

/** A server sets it on each reply, so one without it came from a proxy. It holds the server's version. */
export const VERSION_HEADER = 'grainyard-protocol';

/** The longest that a server holds a call open. Load balancers tend to drop a silent request after 30 seconds. */
export const LONGEST_WAIT_SECONDS = 25;

export function describeMismatch(agent: number, server = PROTOCOL_VERSION): string {
  const versions = `The agent speaks version ${String(agent)} of the protocol, and the server version ${String(server)}.`;
  return `${versions} Upgrade the ${agent < server ? "agent to the server's" : "server to the agent's"} release of Grainyard.`;
}
