// Usage: node browser.mjs ADDRESS. Uses shop/api.py as a page would, with nothing but JSON.parse.
import assert from 'node:assert/strict';

async function call(path, body) {
  const post = body && { method: 'POST', body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } };
  const response = await fetch(`${process.argv[2]}/${path}`, post);
  assert.ok(response.ok, `${path}: ${response.status} ${await response.clone().text()}`);
  return response.json();
}

const order = await call('orders', { line_set: [] });
const line = await call('lines', { order: order.id });
const links = { order: line.order, numbered: order.number, lines: [line.id], replaces: null };
assert.ok(BigInt(order.id) > 2n ** 53n);
assert.deepEqual(await call('receipts', links), links);
assert.deepEqual(await call(`receipts/${order.pk}`), links);
assert.deepEqual(await call(`lines/${line.id}`), { id: line.id, order: order.id });
assert.deepEqual(await call(`orders/${line.order}`), { ...order, count: 3, line_set: [line.id] });
assert.deepEqual(await call(`nested/${order.id}`), {
  order_id: order.id,
  lines: [{ id: line.id, order: { id: order.id, number: order.number, count: 3 } }],
});

// Without the mixin, the same keys arrive as numbers that JavaScript cannot hold exactly.
const plain = await call(`plain/${line.id}`);
for (const key of [plain.id, plain.order]) assert.ok(typeof key === 'number' && !Number.isSafeInteger(key));
