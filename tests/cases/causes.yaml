# Each cause where the witness shows it, and close by where it does not. Model-labelled.

- name: null-is-not-counted
  schema: &bolt CREATE TABLE bolt (id INTEGER PRIMARY KEY, size INTEGER)
  reference: SELECT count(*) FROM bolt
  candidate: SELECT count(size) FROM bolt
  cause: "null"
  clause: select
- name: a-null-in-the-witness-is-not-always-the-cause
  schema: *bolt
  reference: SELECT size FROM bolt WHERE id = 1
  candidate: SELECT size FROM bolt WHERE id = 2
  cause: constant

- name: distinct-merges-a-repeat
  schema: &nut CREATE TABLE nut (id INTEGER PRIMARY KEY, size INTEGER NOT NULL, name TEXT NOT NULL)
  reference: SELECT size FROM nut
  candidate: SELECT DISTINCT size FROM nut
  cause: duplicate
  clause: distinct
- name: distinct-over-a-key-hides-another-difference
  schema: *nut
  reference: SELECT id FROM nut WHERE size = 3
  candidate: SELECT DISTINCT id FROM nut WHERE size = 4
  cause: constant

- name: join-repeats-the-parent
  schema: &crate |
    CREATE TABLE crate (id INTEGER PRIMARY KEY, kilos INTEGER NOT NULL CHECK (kilos > 0));
    CREATE TABLE label (id INTEGER PRIMARY KEY, crate_id INTEGER NOT NULL REFERENCES crate, cents INTEGER NOT NULL);
  reference: SELECT sum(kilos) FROM crate WHERE id IN (SELECT crate_id FROM label)
  candidate: SELECT sum(kilos) FROM crate JOIN label ON crate_id = crate.id
  cause: fan_out
  clause: from
- name: repeats-among-the-children-are-no-fan-out
  schema: *crate
  reference: SELECT crate.id, sum(cents) FROM crate JOIN label ON crate_id = crate.id GROUP BY crate.id
  candidate: SELECT crate.id, sum(DISTINCT cents) FROM crate JOIN label ON crate_id = crate.id GROUP BY crate.id
  cause: duplicate

- name: strict-against-inclusive
  schema: *nut
  reference: SELECT id FROM nut WHERE size > 40
  candidate: SELECT id FROM nut WHERE size >= 40
  cause: boundary
  clause: where
- name: another-threshold-is-no-boundary
  schema: *nut
  reference: SELECT id FROM nut WHERE size > 40
  candidate: SELECT id FROM nut WHERE size > 400
  cause: constant

- name: inner-join-drops-the-childless
  schema: *crate
  reference: SELECT crate.id, label.id FROM crate LEFT JOIN label ON crate_id = crate.id
  candidate: SELECT crate.id, label.id FROM crate JOIN label ON crate_id = crate.id
  cause: no_partner
  clause: from
- name: a-childless-row-that-a-filter-drops
  schema: *crate
  reference: SELECT crate.id FROM crate LEFT JOIN label ON crate_id = crate.id WHERE kilos = 5
  candidate: SELECT crate.id FROM crate LEFT JOIN label ON crate_id = crate.id WHERE kilos = 6
  cause: constant

- name: like-ignores-case
  engines: [sqlite]
  schema: *nut
  reference: SELECT id FROM nut WHERE name = 'Wing'
  candidate: SELECT id FROM nut WHERE name LIKE 'Wing'
  cause: letter_case
  clause: where
- name: another-word-is-not-another-case
  schema: *nut
  reference: SELECT id FROM nut WHERE name = 'Wing'
  candidate: SELECT id FROM nut WHERE name = 'wings'
  cause: constant

- name: integers-divide-whole
  engines: [sqlite, postgres]
  schema: *nut
  reference: SELECT size / 2.0 FROM nut
  candidate: SELECT size / 2 FROM nut
  cause: integer_division
  clause: select
- name: a-shared-division-is-not-the-cause
  engines: [sqlite, postgres]
  schema: *nut
  reference: SELECT size FROM nut WHERE size / 100 = 0 AND size + 1 = 8
  candidate: SELECT size FROM nut WHERE size / 100 = 0 AND size + 1 = 9
  cause: constant
- name: another-divisor-is-not-integer-division
  schema: *nut
  reference: SELECT size / 2 FROM nut
  candidate: SELECT size / 3 FROM nut
  cause: constant

- name: sorted-the-other-way
  schema: *nut
  reference: SELECT id FROM nut ORDER BY id
  candidate: SELECT id FROM nut ORDER BY id DESC
  cause: order
  clause: order_by
- name: sorted-alike-but-filtered-otherwise
  schema: *nut
  reference: SELECT id FROM nut ORDER BY id
  candidate: SELECT id FROM nut WHERE name <> 'hex' ORDER BY id
  cause: extra_filter

- name: another-column-under-other-aliases
  schema: *crate
  reference: SELECT c.kilos FROM crate c JOIN label l ON l.crate_id = c.id
  candidate: SELECT cents FROM label, crate WHERE crate.id = crate_id
  cause: column
  clause: select
- name: another-table
  schema: |
    CREATE TABLE cat (name TEXT NOT NULL);
    CREATE TABLE dog (name TEXT NOT NULL)
  reference: SELECT name FROM cat
  candidate: SELECT name FROM dog
  cause: table
  clause: from
- name: another-join-key
  schema: *crate
  reference: SELECT kilos, cents FROM crate JOIN label ON crate_id = crate.id
  candidate: SELECT kilos, cents FROM crate JOIN label ON label.id = crate.id
  cause: join_key
  clause: "on"
- name: another-aggregate
  schema: *nut
  reference: SELECT max(size) FROM nut
  candidate: SELECT min(size) FROM nut
  cause: aggregate
- name: the-other-end
  schema: *nut
  reference: SELECT name FROM nut ORDER BY size LIMIT 1
  candidate: SELECT name FROM nut ORDER BY size DESC LIMIT 1
  cause: direction
  clause: order_by
- name: another-limit
  schema: *nut
  reference: SELECT size FROM nut ORDER BY size LIMIT 2
  candidate: SELECT size FROM nut ORDER BY size LIMIT 3
  cause: limit
- name: a-filter-is-missing
  schema: *nut
  reference: SELECT id FROM nut WHERE size > 3 AND name = 'hex'
  candidate: SELECT id FROM nut WHERE size > 3
  cause: missing_filter
  clause: where
- name: or-for-and
  schema: *nut
  reference: SELECT id FROM nut WHERE size > 3 AND name = 'hex'
  candidate: SELECT id FROM nut WHERE size > 3 OR name = 'hex'
  cause: operator
- name: columns-change-places
  schema: *nut
  reference: SELECT id, size FROM nut
  candidate: SELECT size, id FROM nut
  cause: column_order
- name: a-null-is-no-boundary
  schema: *bolt
  reference: SELECT 1 FROM bolt HAVING count(*) > 2
  candidate: SELECT 1 FROM bolt HAVING count(size) > 2
  engines: [postgres]
  cause: "null"
- name: a-clause-that-both-have-is-not-blamed
  schema: *nut
  reference: WITH big AS (SELECT size AS n FROM nut) SELECT DISTINCT n FROM big WHERE n > 2 ORDER BY n
  candidate: WITH big AS (SELECT id AS n FROM nut) SELECT DISTINCT n FROM big WHERE n > 2 ORDER BY n
  cause: column
  clause: select
