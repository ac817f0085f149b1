import type { WatchedKeyring } from '../../keys/watch.ts';
import { StoreReader } from '../store/reader.ts';
import type { SiteOutput, SiteSettings } from './dashboard.ts';

/** Each of two threads has a cache, and every write of the tap empties them anyway. */
const CACHE_KIB = 1024;

/** The database as it is now. It may not exist yet, or be replaced, while the dashboard runs. */
export class CaptureFile {
  readonly #connect: () => StoreReader;
  #reader: StoreReader | undefined;

  private constructor(connect: () => StoreReader) {
    this.#connect = connect;
  }

  /** `report` hears when the keyring is reloaded. */
  static async open(
    { settings: { db, keys, redact }, viewing }: Pick<SiteSettings, 'settings' | 'viewing'>,
    report: SiteOutput['report'] = () => undefined,
  ): Promise<CaptureFile> {
    if (!viewing || keys === undefined) return new CaptureFile(() => new StoreReader(db));
    const [{ watchKeyring }, { DecryptingReader }] = await Promise.all([
      import('../../keys/watch.ts'),
      import('../store/decrypting-reader.ts'),
    ]);
    let watched: WatchedKeyring | undefined;
    return new CaptureFile(() => {
      const keyring = (watched ??= watchKeyring(keys, report));
      return new DecryptingReader(db, () => keyring.current(), redact);
    });
  }

  /** Throws a UserError that says why there is nothing to read. */
  reader(): StoreReader {
    if (this.#reader?.database.replaced()) {
      this.#reader.close();
      this.#reader = undefined;
    }
    if (!this.#reader) {
      this.#reader = this.#connect();
      this.#reader.database.sqlite.pragma(`cache_size = -${CACHE_KIB}`);
    }
    return this.#reader;
  }
}
