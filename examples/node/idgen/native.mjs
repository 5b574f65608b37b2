// The calls of libidgen. Each but `close` runs on its caller's thread, which is where idgen_last_error has its message.
import { promisify } from 'node:util';
import koffi from 'koffi';

const FILES = { darwin: 'libidgen.1.dylib', win32: 'idgen.dll' };
const library = koffi.load(FILES[process.platform] ?? 'libidgen.so.1');
const init = library.func('int32_t idgen_init(const char *config, _Out_ void **g)');
const findSequence = library.func('int32_t idgen_sequence(void *g, const char *name, _Out_ void **s)');
const next = library.func('int32_t idgen_next(void *g, const char *name, int64_t *id)');
const nextText = library.func('int32_t idgen_next_text(void *g, const char *name, void *text, size_t size)');
const tryNext = library.func('int32_t idgen_seq_try_next(void *s, int64_t *id)');
const tryNextText = library.func('int32_t idgen_seq_try_next_text(void *s, void *text, size_t size)');
const lastError = library.func('const char *idgen_last_error()');
const free = library.func('void idgen_free(void *g)');
export const close = promisify(library.func('void idgen_close(void *g)').async);

// Left to itself, koffi gives a Number for a small int64_t and a BigInt for a large one.
const id = new BigInt64Array(1);
const text = Buffer.alloc(128); // IDGEN_MAX_TEXT
const drawn = (asText) => (asText ? text.toString('utf8', 0, text.indexOf(0)) : id[0]);

/** An ID from the sequence's buffers, or undefined. Never waits. */
export function tryDraw(sequence, asText) {
  const status = asText ? tryNextText(sequence, text, text.length) : tryNext(sequence, id);
  return status ? undefined : drawn(asText);
}

/** The calls that may wait for the store. A failure is a `status` with its `message`. */
export const blocking = {
  open(config) {
    const out = [null];
    const status = init(config, out);
    return status ? { status, message: lastError() } : { handle: out[0] };
  },
  draw(handle, name, asText) {
    const status = asText ? nextText(handle, name, text, text.length) : next(handle, name, id);
    if (status) return { status, message: lastError() };
    // Only now, since the handle of an unknown name would use up one of max_sequences.
    const out = [null];
    return { id: drawn(asText), sequence: findSequence(handle, name, out) ? undefined : out[0] };
  },
  free(handle) {
    free(handle);
    return {};
  },
};
