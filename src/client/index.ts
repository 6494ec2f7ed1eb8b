export { type Client, type ClientOptions, createClient, unwrap } from './client.ts';
export { ApiError } from './error.ts';
export { type EventOptions, streamEvents } from './events.ts';
export type { components, operations, paths } from './generated/api.ts';
export { followLog, type LogOptions } from './log.ts';
export type { FollowOptions } from './reconnect.ts';
export type * from './types.ts';
export { isSettled, waitForOperation, waitUntilSettled } from './wait.ts';
export { watchEnvironment } from './watch.ts';
