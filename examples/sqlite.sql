-- Moves a table that has IDs already onto a sequence. After `make sql`:
--   LD_LIBRARY_PATH=target/sql sqlite3 < examples/sqlite.sql
-- A second run goes on from the mark in ./ids, so its IDs are higher.
.load idgen_sqlite
SELECT idgen_open('file:./ids');  -- prints 1

CREATE TABLE invoices (id INTEGER PRIMARY KEY, customer TEXT);
INSERT INTO invoices VALUES (41, 'north'), (42, 'south');
SELECT idgen_setval('invoices', COALESCE(MAX(id), 0)) FROM invoices;  -- prints 42

INSERT INTO invoices SELECT idgen_nextval('invoices'), customer FROM invoices;
SELECT group_concat(id) FROM invoices;  -- prints 41,42,43,44
