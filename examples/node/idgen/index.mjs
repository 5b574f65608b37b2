// Unique IDs through libidgen. Copy this folder into your project, and install koffi.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import * as native from './native.mjs';

// By status, as in idgen.h.
const CODES = 'OK INVALID CONFIG UNAVAILABLE EXHAUSTED WOULD_BLOCK CLOSED CORRUPT UNKNOWN_SEQUENCE LIMIT'.split(' ');
const failure = (code, message) => Object.assign(new Error(message), { code: `IDGEN_${code}` });

// C would cut the text short at a NUL, and UTF-8 would turn every lone surrogate into the same character.
function checkText(what, text) {
  if (typeof text !== 'string') throw failure('INVALID', `the ${what} must be a string, not ${typeof text}`);
  if (/[\0\p{Surrogate}]/u.test(text)) throw failure('INVALID', `the ${what} contains a NUL or a lone surrogate`);
}

class Generator {
  #waiter = new Worker(new URL('./waiter.mjs', import.meta.url), { execArgv: [] });
  #lastRequest = Promise.resolve();
  #handle;
  #sequences = new Map();
  #lastInLine = new Map();
  #closing;

  /** Connects to the stores of a config, such as 'file:./ids'. */
  static async open(config) {
    checkText('config', config);
    const generator = new Generator();
    try {
      generator.#handle = (await generator.#ask('open', config)).handle;
    } catch (error) {
      await generator.#waiter.terminate();
      throw error;
    }
    return generator;
  }

  /** The next ID of the named sequence, always as a BigInt. */
  next(name) {
    return this.#draw(name, false);
  }

  /** The next ID in the sequence's format, or in decimal if it has none. */
  nextText(name) {
    return this.#draw(name, true);
  }

  /** Makes waiting and later draws fail with IDGEN_CLOSED, and frees the generator. */
  close() {
    this.#closing ??= native
      .close(this.#handle)
      .then(() => this.#ask('free', this.#handle))
      .then(() => this.#waiter.terminate())
      .then(() => {});
    return this.#closing;
  }

  async #draw(name, asText) {
    checkText('name', name);
    return this.#buffered(name, asText) ?? this.#waitInLine(name, asText);
  }

  #buffered(name, asText) {
    if (this.#closing) throw failure('CLOSED', 'the generator is closed');
    const sequence = this.#sequences.get(name);
    return sequence && native.tryDraw(sequence, asText);
  }

  // Like draws share the lease or the failure of the first, so that an outage costs them one timeout, not one each.
  async #waitInLine(name, asText) {
    const line = `${asText} ${name}`;
    const turn = Promise.resolve(this.#lastInLine.get(line)).then(async () => {
      const buffered = this.#buffered(name, asText);
      if (buffered !== undefined) return buffered;
      const { id, sequence } = await this.#ask('draw', this.#handle, name, asText);
      this.#sequences.set(name, sequence);
      return id;
    });
    this.#lastInLine.set(line, turn);
    try {
      return await turn;
    } finally {
      if (this.#lastInLine.get(line) === turn) this.#lastInLine.delete(line);
    }
  }

  // Runs one of native.blocking on the waiter, after all earlier requests. An idle waiter lets the process exit.
  async #ask(...request) {
    const replied = this.#lastRequest.then(() => {
      this.#waiter.ref();
      this.#waiter.postMessage(request);
      return once(this.#waiter, 'message').finally(() => this.#waiter.unref());
    });
    this.#lastRequest = replied;
    const [reply] = await replied;
    if (reply.status) throw failure(CODES[reply.status] ?? 'INTERNAL', reply.message);
    return reply;
  }
}

export const { open } = Generator;
