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
