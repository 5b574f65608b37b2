-- Moves a table that has IDs already onto a sequence, in a server set up as in docs/sql.md:
--   mariadb DATABASE < examples/mysql.sql
CREATE FUNCTION idgen_nextval RETURNS INTEGER SONAME 'idgen_mysql.so';
CREATE FUNCTION idgen_setval RETURNS INTEGER SONAME 'idgen_mysql.so';

CREATE TABLE invoices (id BIGINT PRIMARY KEY, customer TEXT);
INSERT INTO invoices VALUES (41, 'north'), (42, 'south');
SELECT idgen_setval('invoices', COALESCE(MAX(id), 0)) FROM invoices;  -- prints 42

INSERT INTO invoices SELECT idgen_nextval('invoices'), customer FROM invoices;
SELECT GROUP_CONCAT(id ORDER BY id) FROM invoices;  -- prints 41,42,43,44
