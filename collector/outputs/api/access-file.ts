/** The private file beside the database that tells `url` where the dashboard is and what its token is. */
import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { asString, isObject } from '../../model/json.ts';

// A tap and a `view` can serve one database at once.
const ADDRESSES_KEPT = 8;

export interface Listing {
  address: string;
  /** Its token came from the environment, and so is not in the file. */
  tokenFromEnvironment: boolean;
}

export interface Access {
  token?: string;
  /** Newest first; some may have stopped. */
  dashboards: Listing[];
}

export function accessFileOf(db: string): string {
  return `${db}.dashboard`;
}

export function environmentToken(): string | undefined {
  // A Kubernetes Secret made from a file ends in a newline.
  return asString(process.env.A2A_DEBUGGER_TOKEN?.trim());
}

/** A file that is missing, damaged or open to other users counts as empty, and is then replaced. */
export function readAccess(db: string): Access {
  try {
    const file = accessFileOf(db);
    const { mode, uid } = statSync(file);
    const user = process.getuid?.();
    if (user !== undefined && ((mode & 0o077) !== 0 || (user !== 0 && uid !== user))) return { dashboards: [] };
    const access: unknown = JSON.parse(readFileSync(file, 'utf8'));
    if (!isObject(access) || !Array.isArray(access.dashboards)) return { dashboards: [] };
    return { token: asString(access.token), dashboards: access.dashboards as Listing[] };
  } catch {
    return { dashboards: [] };
  }
}

/** The token outlives a restart, so that an open page resumes by itself. */
export function chooseToken(db: string): string {
  return environmentToken() ?? readAccess(db).token ?? randomBytes(24).toString('base64url');
}

export function announce(db: string, address: string, token: string): void {
  const tokenFromEnvironment = environmentToken() !== undefined;
  const before = readAccess(db);
  const others = before.dashboards.filter((listing) => listing.address !== address);
  const access: Access = {
    token: tokenFromEnvironment ? before.token : token,
    dashboards: [{ address, tokenFromEnvironment }, ...others].slice(0, ADDRESSES_KEPT),
  };
  const draft = `${accessFileOf(db)}.${randomBytes(4).toString('hex')}`;
  writeFileSync(draft, `${JSON.stringify(access)}\n`, { mode: 0o600, flag: 'wx' });
  renameSync(draft, accessFileOf(db));
}

/** A browser never sends a fragment, so no proxy on the way can log the token. */
export function linkTo(address: string, token: string): string {
  return `${address}/#token=${encodeURIComponent(token)}`;
}
