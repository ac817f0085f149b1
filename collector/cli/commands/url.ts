import { once } from 'node:events';
import { connect } from 'node:net';
import type { Command } from 'commander';
import { addressOf } from '../../model/address.ts';
import { UserError } from '../../model/errors.ts';
import { accessFileOf, environmentToken, linkTo, readAccess } from '../../outputs/api/access-file.ts';
import { dbOption, type DbOptions } from '../options.ts';

const CONNECT_WAIT_MS = 2000;

export function define(command: Command): void {
  command
    .addOption(dbOption())
    .addHelpText(
      'after',
      `
The token lets its holder read decrypted traffic and replay it, so it is never logged.

Examples:
  a2a-debugger url
  a2a-debugger url --db capture.db
  kubectl exec POD -c a2a-debugger -- a2a-debugger url`,
    )
    .action(async ({ db }: DbOptions) => {
      process.stdout.write(`${await findLink(db)}\n`);
    });
}

async function findLink(db: string): Promise<string> {
  const access = readAccess(db);
  for (const { address, tokenFromEnvironment } of access.dashboards) {
    if (!(await isListening(address))) continue;
    const token = tokenFromEnvironment ? environmentToken() : access.token;
    if (token !== undefined) return linkTo(address, token);
    throw new UserError(`The dashboard at ${address} took its token from A2A_DEBUGGER_TOKEN. Set that here too.`);
  }
  throw new UserError(
    `No running dashboard was found through ${accessFileOf(db)}. Run this as the collector's user and with its --db, or start one with "a2a-debugger view".`,
  );
}

async function isListening(address: string): Promise<boolean> {
  const socket = connect(addressOf(new URL(address)));
  return once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_WAIT_MS) })
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}
