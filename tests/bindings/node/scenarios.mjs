// Usage: node scenarios.mjs NAME, with $IDGEN_CONFIG set. It runs inside a copy of examples/node.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdir } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker, isMainThread, parentPort } from 'node:worker_threads';
import { open } from './idgen/index.mjs';

const CONFIG = process.env.IDGEN_CONFIG;
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, number) => work(number)));
const drawEither = (ids, name, number) => (number % 2 ? ids.next(name) : ids.nextText(name));
const fails = (promise, code, cause) => assert.rejects(promise, { code: `IDGEN_${code}`, message: RegExp(cause) });
const assertDistinct = (drawn, count) => assert.equal(new Set(drawn.map(BigInt)).size, count);
const countThreads = async () => (await readdir('/proc/self/task')).length;

// Tells the test how far we are, once it asks, and waits until it asks for more.
let input;
async function pause(word) {
  if (!input) await (input = createInterface(process.stdin)[Symbol.asyncIterator]()).next();
  console.log(word);
  await input.next();
}

const scenarios = {
  // The first draw of a name goes to the waiter, and later ones come from the buffer.
  async values(ids) {
    assert.deepEqual([await ids.next('订单😀'), await ids.next('订单😀'), await ids.nextText('订单😀')], [1n, 2n, '3']);
    for (const n of [1, 2]) {
      assert.equal(await ids.nextText('long'), `${'x'.repeat(117)}🙂00000${n}`);
      assert.equal(await ids.nextText('label'), `订单🙂-00000${n}`);
      assert.equal(await ids.nextText('uuid').then((text) => text.length), 36);
      assert.ok((await ids.next('time')) > 2n ** 53n);
    }
    for (let id = 2n ** 53n - 1n; id < 2n ** 53n + 3n; id++) assert.equal(await ids.next('edge'), id);
    const order = await ids.next('last');
    assert.throws(() => JSON.stringify({ order }), TypeError);
    assert.equal(BigInt(JSON.parse(JSON.stringify({ order: String(order) })).order), 2n ** 63n - 1n);
    await fails(ids.next('last'), 'EXHAUSTED', 'last');
    const [, text] = await Promise.all([fails(ids.next('invoice'), 'INVALID', 'text'), ids.nextText('invoice')]);
    assert.match(text, /^发票\/\d{4}\/00001$/);
  },

  async 'bad-text'(ids) {
    for (const number of [0, 1]) {
      for (const name of ['orders\0eu', 'orders\ud800', '\udc00orders']) {
        await fails(drawEither(ids, name, number), 'INVALID', 'name contains a NUL or a lone surrogate');
      }
      for (const name of [undefined, null, 7, Buffer.from('orders')]) {
        await fails(drawEither(ids, name, number), 'INVALID', 'name must be a string');
      }
      await fails(drawEither(ids, '', number), 'INVALID', 'not 0');
      await fails(drawEither(ids, 'x'.repeat(3_000_000), number), 'INVALID', 'not 3000000');
    }
    await fails(open('file:ids\0 step=5'), 'INVALID', 'config contains a NUL');
    await fails(open(undefined), 'INVALID', 'config must be a string');
    assert.deepEqual([await ids.next('orders'), await ids.next('orders\ufffd')], [1n, 1n]);
  },

  // With more unknown names than max_sequences, of which none may use one up.
  async 'own-errors'(ids) {
    await Promise.all([
      times(1000, (number) => fails(drawEither(ids, `word${number}x`, number), 'UNKNOWN_SEQUENCE', `word${number}x`)),
      times(4, (number) => fails(open(`store=file:ids word${number}=1`), 'CONFIG', `word${number}`)),
    ]);
  },

  async strict(ids) {
    const drawn = await times(300, () => ids.next('strict'));
    assert.deepEqual(drawn, await times(300, (number) => BigInt(number + 1)));
  },

  async crowd(ids) {
    await ids.next('buffered');
    await pause('opened');
    let settled = false;
    // koffi allows 4,096 async calls at most, and libuv has four threads.
    const orders = times(20_000, (number) => drawEither(ids, 'orders', number)).finally(() => (settled = true));
    const others = times(20, (number) => ids.next(`other${number}`));
    await pause('waiting');
    await Promise.all([sleep(1), readdir('.')]);
    assert.deepEqual([await ids.next('buffered'), settled], [2n, false]);
    await pause('responsive');
    assertDistinct(await orders, 20_000);
    assert.deepEqual(await others, Array(20).fill(1n));
  },

  // At one timeout each, these draws would outlast the test.
  async outage(ids) {
    await pause('opened');
    await times(5000, () => fails(ids.nextText('orders'), 'UNAVAILABLE', '127.0.0.1'));
    await pause('failed');
    while (!(await ids.nextText('orders').catch((error) => assert.equal(error.code, 'IDGEN_UNAVAILABLE'))));
  },

  async 'close-while-waiting'(ids) {
    await ids.next('buffered');
    await pause('opened');
    const drawing = times(500, (number) => fails(drawEither(ids, `orders${number % 5}`, number), 'CLOSED', 'closed'));
    await pause('waiting');
    await Promise.all([ids.close(), fails(ids.next('buffered'), 'CLOSED', 'closed'), ids.close(), drawing]);
    await fails(ids.next('buffered'), 'CLOSED', 'closed');
    await ids.close();
  },

  async 'close-while-drawing'() {
    await readdir('.'); // starts libuv's pool
    const threadsBefore = await countThreads();
    for (let round = 0; round < 8; round++) {
      const ids = await open(`${CONFIG} step=1 max_step=3`);
      const drawUntilClosed = async (number) => {
        for (let drawn = 0; ; drawn++) {
          if (drawn === round && number === 7) ids.close();
          await drawEither(ids, `orders${number % 3}`, number);
        }
      };
      await times(8, (number) => fails(drawUntilClosed(number), 'CLOSED', 'closed'));
      await ids.close();
    }
    while ((await countThreads()) > threadsBefore) await sleep(10);
  },

  // One worker ends by itself, one closes first, and one is terminated as it draws.
  async workers(ids) {
    const lists = await times(3, async (number) => {
      const worker = new Worker(new URL(import.meta.url), { argv: [['leave', 'close', 'draw'][number]] });
      const [[drawn]] = await Promise.all([once(worker, 'message'), number < 2 && once(worker, 'exit')]);
      await worker.terminate();
      return drawn;
    });
    assertDistinct([...lists.flat(), await ids.next('orders')], 3001);
  },

  async 'exit-while-waiting'(ids) {
    await pause('opened');
    ids.next('orders');
    await pause('waiting');
    console.log('done');
    process.exit(0);
  },
};

// Unless a scenario closes it, the generator stays open, and the process must exit all the same.
const ids = await open(CONFIG);
const task = process.argv[2];
if (isMainThread) {
  await scenarios[task](ids);
  console.log('done');
} else {
  parentPort.postMessage(await times(1000, () => ids.next('orders')));
  if (task === 'close') await ids.close();
  while (task === 'draw') await ids.next('strict');
}
