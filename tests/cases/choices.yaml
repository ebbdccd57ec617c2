# Choices that the plan makes, and that no order of loading would vary. Model-labelled.

- name: joined-rows-reach-an-aggregate
  schema: &two |
    CREATE TABLE a (id INTEGER PRIMARY KEY, k INT, s TEXT);
    CREATE TABLE b (id INTEGER PRIMARY KEY, k INT, s TEXT)
  reference: SELECT json_group_array(a.s) FROM a CROSS JOIN b
  candidate: SELECT json_group_array(a.s) FROM b CROSS JOIN a
  status: TIE_DEPENDENT
- name: groups-reach-a-window
  schema: *two
  reference: SELECT k, s, lag(k) OVER (ORDER BY count(*)) FROM a GROUP BY k, s
  candidate: SELECT k, s, lag(k) OVER (ORDER BY count(*)) FROM a GROUP BY s, k
  status: TIE_DEPENDENT
- name: arms-reach-a-scalar-subquery
  schema: *two
  reference: SELECT (SELECT 1 UNION ALL SELECT 2)
  candidate: SELECT (SELECT 2 UNION ALL SELECT 1)
  status: TIE_DEPENDENT
- name: a-merged-spelling-inside-a-list
  schema: CREATE TABLE t (k INT, s TEXT, c TEXT COLLATE NOCASE)
  reference: SELECT json_group_array(DISTINCT c) FROM (SELECT c FROM t GROUP BY k, s, c)
  candidate: SELECT json_group_array(DISTINCT c) FROM (SELECT c FROM t GROUP BY s, k, c)
  status: TIE_DEPENDENT
- name: a-sorted-aggregate-leaves-no-choice
  schema: *two
  reference: SELECT group_concat(s ORDER BY id) FROM a
  candidate: SELECT group_concat(s ORDER BY id DESC) FROM a
  cause: direction
- name: a-sorted-source-keeps-its-order
  schema: *two
  reference: SELECT group_concat(s) FROM (SELECT s FROM a ORDER BY id)
  candidate: SELECT group_concat(s) FROM (SELECT s FROM a ORDER BY id DESC)
  cause: direction
- name: a-guard-that-is-never-reached
  schema: |
    CREATE TABLE a (x INT NOT NULL, f REAL NOT NULL)
  reference: WITH RECURSIVE c (k) AS (SELECT x FROM a UNION ALL SELECT k + 1 FROM c WHERE k < 3 LIMIT 1000) SELECT k FROM c
  candidate: SELECT -x FROM a
- name: an-integer-or-its-real-from-two-arms
  schema: |
    CREATE TABLE a (x INT NOT NULL, f REAL NOT NULL)
  reference: SELECT z / 2 FROM (SELECT x + 0 z FROM a UNION SELECT f + 0 FROM a)
  candidate: SELECT z / 2 FROM (SELECT f + 0 z FROM a UNION SELECT x + 0 FROM a)
  status: TIE_DEPENDENT
- name: an-integer-or-its-real-from-two-operands
  schema: |
    CREATE TABLE a (x INT NOT NULL, f REAL NOT NULL)
  reference: SELECT max(x, f) / 2 FROM a
  candidate: SELECT max(f, x) / 2 FROM a
  status: TIE_DEPENDENT
- name: a-bare-column-named-desc
  schema: &words CREATE TABLE e (k INT NOT NULL, end INT NOT NULL, desc TEXT NOT NULL, z INT NOT NULL); CREATE TABLE u (b INT NOT NULL)
  reference: SELECT k, desc FROM e GROUP BY k
  candidate: SELECT k, max(desc) FROM e GROUP BY k
  status: TIE_DEPENDENT
- name: a-bare-column-named-end
  schema: *words
  reference: SELECT k, CASE WHEN k THEN end END FROM e GROUP BY k
  candidate: SELECT k, CASE WHEN k THEN max(end) END FROM e GROUP BY k
  status: TIE_DEPENDENT
- name: a-last-operand-is-no-alias
  schema: *words
  reference: SELECT k, k AND z FROM e GROUP BY k
  candidate: SELECT k, k AND max(z) FROM e GROUP BY k
  status: TIE_DEPENDENT
- name: a-bare-column-after-is-distinct-from
  schema: *words
  reference: SELECT k IS DISTINCT FROM 1, z FROM e GROUP BY k
  candidate: SELECT k IS DISTINCT FROM 1, max(z) FROM e GROUP BY k
  status: TIE_DEPENDENT
- name: a-scalar-subquery-after-is-distinct-from
  schema: *words
  reference: SELECT k FROM e WHERE k IS DISTINCT FROM (SELECT b FROM u)
  candidate: SELECT k FROM e WHERE k IS DISTINCT FROM (SELECT max(b) FROM u)
  status: TIE_DEPENDENT
- name: a-subquery-has-a-window-of-the-same-name
  schema: *two
  reference: SELECT id, row_number() OVER w FROM (SELECT id, k, rank() OVER w r FROM a WINDOW w AS (ORDER BY id DESC)) s WINDOW w AS (ORDER BY k)
  candidate: SELECT id, row_number() OVER (ORDER BY k, id) FROM a
  status: TIE_DEPENDENT
- name: a-star-names-a-sort-key-before-an-alias-does
  schema: *words
  reference: SELECT *, -b AS b FROM u ORDER BY b LIMIT 1
  candidate: SELECT b AS c, -b AS b FROM u ORDER BY b LIMIT 1
  rows: 2
- name: an-alias-after-a-star-ties-by-rounding
  schema: &reals CREATE TABLE q (id INTEGER PRIMARY KEY, a REAL, b REAL, zone REAL); INSERT INTO q VALUES (1, .1, .2, .3), (2, .3, .2, .1)
  reference: SELECT *, a + b + zone AS s FROM q ORDER BY s
  candidate: SELECT *, zone + b + a AS s FROM q ORDER BY s
  status: AGREEMENT_ON_TESTED_STATES
- name: an-alias-follows-a-column-named-like-a-keyword
  schema: *reals
  reference: SELECT id, a + b + zone s FROM q ORDER BY 2
  candidate: SELECT id, zone + b + a s FROM q ORDER BY 2
  status: AGREEMENT_ON_TESTED_STATES
