import { statSync } from 'node:fs';
import { StoreReader } from '../store/reader.ts';
import type { SiteSettings } from './dashboard.ts';

type Source = Pick<SiteSettings, 'settings' | 'decryptStored'>;

/** The database as it is now. It may not exist yet, or be replaced, while the dashboard runs. */
export class CaptureFile {
  readonly #site: Source;
  #open: { reader: StoreReader; inode: number | undefined } | undefined;

  constructor(site: Source) {
    this.#site = site;
  }

  /** Throws a UserError that says why there is nothing to read. */
  reader(): StoreReader {
    const { db } = this.#site.settings;
    const inode = statSync(db, { throwIfNoEntry: false })?.ino;
    if (this.#open && this.#open.inode !== inode) {
      this.#open.reader.close();
      this.#open = undefined;
    }
    return (this.#open ??= { reader: new StoreReader(db), inode }).reader;
  }
}
