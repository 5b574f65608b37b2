import * as idgen from './idgen/index.mjs';

const ids = await idgen.open(process.env.IDGEN_CONFIG);
try {
  const order = await ids.next('orders');
  const invoice = await ids.nextText('invoices');
  console.log(order, invoice); // 1n INV-000001
  console.log(JSON.stringify({ order: String(order) })); // {"order":"1"}
} finally {
  await ids.close();
}
