# What a query may be, and how its results are compared. Model-labelled.

- { name: syntax, schema: &t "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, s TEXT, r REAL)", reference: SELECT a FROM t, candidate: SELEC a FROM t, status: QUERY_ERROR, error: syntax }
- { name: empty, schema: *t, reference: SELECT a FROM t, candidate: "-- nothing", status: QUERY_ERROR, error: syntax }
- { name: unknown-column, schema: *t, reference: SELECT b FROM t, candidate: SELECT a FROM t, status: QUERY_ERROR, error: unknown_column }
- { name: unknown-function, schema: *t, reference: SELECT a FROM t, candidate: SELECT decade(s) FROM t, status: QUERY_ERROR, error: unknown_function }
- { name: random, engines: [sqlite, postgres], schema: *t, reference: SELECT a FROM t, candidate: SELECT a FROM t ORDER BY random(), status: UNSUPPORTED, error: nondeterministic }
- { name: attach, engines: [sqlite], schema: *t, reference: SELECT a FROM t, candidate: "ATTACH ':memory:' AS other", status: UNSUPPORTED, error: write }
- { name: pragma, engines: [sqlite], schema: *t, reference: SELECT a FROM t, candidate: PRAGMA table_info(t), status: UNSUPPORTED, error: write }
- { name: catalog, engines: [sqlite], schema: *t, reference: SELECT s FROM t, candidate: SELECT name FROM sqlite_master, status: UNSUPPORTED, error: virtual_table }
- name: endless
  schema: *t
  reference: SELECT 1
  candidate: WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n
  options: { max_steps: 100000 }
  status: INCONCLUSIVE
- name: comments-and-a-last-semicolon
  engines: [sqlite, postgres]
  schema: *t
  reference: "/* first */ SELECT a FROM t; -- last"
  candidate: SELECT "a" FROM t;;
  status: AGREEMENT_ON_TESTED_STATES
- name: sql-that-only-sqlite-reads
  engines: [sqlite]
  schema: *t
  reference: WITH m AS MATERIALIZED (SELECT * FROM t) SELECT m.id FROM m CROSS JOIN t ON t.id = m.id WHERE m.s NOT GLOB 'ab*' AND m.a = 0x10
  candidate: SELECT id FROM t WHERE s NOT LIKE 'ab%' AND a = 16
  rows: 1
- { name: math-functions, engines: [sqlite, postgres], schema: *t, reference: SELECT floor(r) FROM t, candidate: SELECT CAST(r AS INTEGER) FROM t, rows: 1 }
- name: the-clock-stands-still
  engines: [sqlite]
  schema: *t
  reference: SELECT id, date('now'), CURRENT_TIME FROM t
  candidate: SELECT id, '2001-02-03', '04:05:06' FROM t
  options: { now: "2001-02-03 04:05:06" }
  status: AGREEMENT_ON_TESTED_STATES

- { name: one-is-one-point-zero, schema: *t, reference: SELECT 1 FROM t, candidate: SELECT 1.0 FROM t, status: AGREEMENT_ON_TESTED_STATES }
- { name: one-is-not-its-text, schema: *t, reference: SELECT 1 FROM t, candidate: SELECT '1' FROM t, rows: 1 }
- { name: width-needs-a-row, schema: *t, reference: SELECT a FROM t, candidate: "SELECT a, a FROM t", rows: 1 }
- { name: columns-by-position, schema: *t, reference: "SELECT id, s FROM t", candidate: "SELECT s, id FROM t", rows: 1 }
- name: any-column-order
  schema: *t
  reference: SELECT id, s FROM t
  candidate: SELECT s, id FROM t
  options: { any_column_order: true }
  status: AGREEMENT_ON_TESTED_STATES
- { name: rounding-differs, engines: [sqlite], schema: *t, reference: SELECT r FROM t, candidate: "SELECT round(r, 2) FROM t", rows: 1 }
- name: rounding-within-the-tolerance
  engines: [sqlite]
  schema: *t
  reference: SELECT r FROM t
  candidate: SELECT round(r, 2) FROM t
  options: { tolerance: 0.01 }
  status: AGREEMENT_ON_TESTED_STATES
- { name: unsorted-against-sorted, schema: *t, reference: SELECT a FROM t, candidate: SELECT a FROM t ORDER BY a, rows: 2 }
- name: order-counts-only-if-the-reference-has-one
  schema: *t
  reference: SELECT a FROM t
  candidate: SELECT a FROM t ORDER BY a
  options: { ordering: reference }
  status: AGREEMENT_ON_TESTED_STATES
- name: order-ignored
  schema: *t
  reference: SELECT a FROM t ORDER BY a DESC
  candidate: SELECT a FROM t ORDER BY a
  options: { ordering: unordered }
  status: AGREEMENT_ON_TESTED_STATES
- name: bare-column
  engines: [sqlite]
  schema: *t
  reference: SELECT a, s FROM t GROUP BY a
  candidate: SELECT a, s FROM (SELECT * FROM t ORDER BY id DESC LIMIT -1) GROUP BY a
  status: TIE_DEPENDENT
- name: scalar-subquery-with-several-rows
  engines: [sqlite]
  schema: *t
  reference: SELECT (SELECT id FROM t)
  candidate: SELECT max(id) FROM t
  status: TIE_DEPENDENT
- name: a-cut-keeps-the-order-inside-parentheses
  engines: [postgres, mysql]
  schema: &keyed CREATE TABLE a (id INTEGER PRIMARY KEY, k INT)
  reference: |-
    (SELECT id FROM a ORDER BY id) LIMIT 1
  candidate: |-
    (SELECT id FROM a ORDER BY id DESC) LIMIT 1
  rows: 2
- name: a-cut-keeps-the-ties-inside-parentheses
  engines: [postgres, mysql]
  schema: *keyed
  reference: |-
    (SELECT id FROM a ORDER BY k) LIMIT 1
  candidate: |-
    (SELECT id FROM a ORDER BY k, id DESC) LIMIT 1
  status: TIE_DEPENDENT
- name: a-with-keeps-the-order-inside-parentheses
  engines: [postgres, mysql]
  schema: *keyed
  reference: WITH c AS (SELECT id FROM a) (SELECT id FROM c ORDER BY id)
  candidate: WITH c AS (SELECT id FROM a) (SELECT id FROM c ORDER BY id DESC)
  rows: 2
- name: a-with-leaves-the-ties-inside-parentheses-open
  engines: [postgres, mysql]
  schema: *keyed
  reference: WITH c AS (SELECT id, k FROM a) (SELECT id FROM c ORDER BY k)
  candidate: SELECT id FROM a ORDER BY k, id DESC
  status: AGREEMENT_ON_TESTED_STATES
