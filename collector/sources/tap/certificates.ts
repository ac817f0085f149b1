import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import { readTlsFile } from '../../keys/tls-file.ts';
import { messageOf, UsageError, UserError } from '../../model/errors.ts';
import type { Report } from '../../model/notes.ts';

const RELOAD_MS = 1000;
const PARTS = ['cert', 'key', 'ca'] as const;

type Part = (typeof PARTS)[number];

/** File names, or their PEM contents. */
export type Pem = Partial<Record<Part, string>>;

/** One leg's certificate, key and CA, reloaded when their files change. */
export class Certificates {
  pem: Pem;
  context: SecureContext;
  readonly #files: Pem;
  readonly #options: Record<Part, string>;
  #lastFault: string | undefined;

  /** `options` names the command-line option of each file, for messages. */
  constructor(files: Pem, options: Record<Part, string>, report: Report) {
    if ((files.cert === undefined) !== (files.key === undefined)) {
      throw new UsageError(`${options.cert} and ${options.key} go together. Give both or neither.`);
    }
    this.#files = files;
    this.#options = options;
    this.pem = this.#read();
    this.context = this.#createContext(this.pem);
    // Comparing contents also sees Kubernetes swap a symlink, which a file watcher does not.
    if (files.cert ?? files.ca) setInterval(() => this.#reload(report), RELOAD_MS).unref();
  }

  #reload(report: Report): void {
    try {
      const pem = this.#read();
      if (PARTS.every((part) => pem[part] === this.pem[part])) return;
      this.context = this.#createContext(pem);
      this.pem = pem;
      this.#lastFault = undefined;
      report('info', 'certificates', `Reloaded ${Object.values(this.#files).filter(Boolean).join(', ')}.`);
    } catch (error) {
      const fault = messageOf(error);
      if (fault !== this.#lastFault)
        report('warning', 'certificates', `${fault} The earlier certificates stay in use.`);
      this.#lastFault = fault;
    }
  }

  #read(): Pem {
    const pem: Pem = {};
    for (const part of PARTS) {
      const file = this.#files[part];
      if (file !== undefined) pem[part] = readTlsFile(file, part, this.#options[part]);
    }
    return pem;
  }

  #createContext(pem: Pem): SecureContext {
    const { cert, key } = this.#options;
    // OpenSSL lets a key of another type than the certificate's through, as one for a certificate yet to come.
    if (pem.cert && pem.key && !new X509Certificate(pem.cert).checkPrivateKey(createPrivateKey(pem.key))) {
      throw new UserError(`${key} is not the key of the first certificate in ${cert}.`);
    }
    try {
      return createSecureContext(pem);
    } catch (error) {
      throw new UserError(`${cert} cannot be used: ${messageOf(error)}.`);
    }
  }
}
