// Does what a page would: follows a key and a foreign key that it has parsed from JSON. Prints the rows that it finds.
const orders = `http://${process.argv[2]}/orders`;
const place = async (form) => (await (await fetch(orders, { method: 'POST', body: new URLSearchParams(form) })).json())[0];

const first = await place({ item: 'tea' });
const second = await place({ item: 'rice', replaces: first.id });
for (const key of [second.replaces, second.id]) {
  const found = await (await fetch(`${orders}/${key}`)).json();
  console.log(found.id, found.item);
}
