# What only PostgreSQL has: its types, its syntax, and the choices that it leaves open. Model-labelled.

- name: array-element
  engines: &only [postgres]
  schema: &t |-
    CREATE TABLE t (id int PRIMARY KEY, n int, s text, code char(4), tags text[], doc jsonb, day date,
      at timestamptz, span interval, price numeric(6, 2), ratio real, ok boolean, key uuid, stay daterange)
  reference: SELECT id FROM t WHERE 'oak' = ANY (tags)
  candidate: SELECT id FROM t WHERE tags[1] = 'oak'
  rows: 1
- name: json-path
  engines: *only
  schema: *t
  reference: |-
    SELECT id FROM t WHERE (doc #>> '{box,depth}')::int > 77
  candidate: SELECT id FROM t WHERE (doc -> 'box' ->> 'depth')::int >= 77
  rows: 2
- name: json-key-with-a-null
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE doc ? 'colour'
  candidate: SELECT id FROM t WHERE doc ->> 'colour' IS NOT NULL
  rows: 1
- name: regular-expression
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE s ~ '^QX[0-9]{3}-(EU|US)$' AND n > 10
  candidate: SELECT id FROM t WHERE s ~ '^QX[0-9]{3}-(EU|US)$' AND n >= 10
  rows: 2
- name: ilike-ignores-case
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE s ILIKE '%birch\_%'
  candidate: SELECT id FROM t WHERE s LIKE '%birch\_%'
  rows: 1
- name: part-of-a-text
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE split_part(s, '/', 3) = 'north'
  candidate: SELECT id FROM t WHERE s LIKE '%/%/north'
  rows: 1
- name: parts-of-a-date
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE extract(year FROM day) = 1987 AND to_char(day, 'MM') > '10'
  candidate: SELECT id FROM t WHERE extract(year FROM day) = 1987 AND to_char(day, 'MM') >= '10'
  rows: 2
- name: an-interval-before-now
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE at + interval '90 minutes' > now()
  candidate: SELECT id FROM t WHERE at >= CURRENT_TIMESTAMP - interval '90 minutes'
  rows: 2
- name: summer-time
  engines: *only
  schema: *t
  reference: SELECT (at AT TIME ZONE 'America/Chicago')::date FROM t
  candidate: SELECT (at - interval '6 hours')::date FROM t
  rows: 1
- name: a-week-starts-on-monday
  engines: *only
  schema: *t
  reference: SELECT date_trunc('week', day)::date FROM t
  candidate: SELECT day - extract(dow FROM day)::int + 1 FROM t
  rows: 1
- name: one-cent
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE price > 19.99
  candidate: SELECT id FROM t WHERE price > 20
  rows: 1
- name: no-half-cent
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE price > 19.99
  candidate: SELECT id FROM t WHERE price >= 20
  status: AGREEMENT_ON_TESTED_STATES
- name: a-range-leaves-out-its-end
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE stay @> day
  candidate: SELECT id FROM t WHERE day BETWEEN lower(stay) AND upper(stay)
- name: concat-skips-null
  engines: *only
  schema: *t
  reference: SELECT concat(s, key) FROM t
  candidate: SELECT s || key FROM t
  cause: "null"
- name: numbers-compare-across-types
  engines: *only
  schema: *t
  reference: SELECT price, ok, ratio FROM t
  candidate: SELECT price::float8, ok::int, ratio::float8 FROM t
  status: AGREEMENT_ON_TESTED_STATES
- name: lateral-drops-a-row
  engines: *only
  schema: *t
  reference: SELECT id, tag FROM t LEFT JOIN LATERAL unnest(tags) AS tag ON true
  candidate: SELECT id, tag FROM t, unnest(tags) AS tag
  rows: 1
- name: the-clock-stands-still
  engines: *only
  schema: |-
    CREATE TABLE t (id int); CREATE VIEW v AS SELECT id, now() AS seen FROM t
  reference: SELECT id, seen, CURRENT_DATE, 'today'::date, age(date '2001-02-01') FROM v
  candidate: SELECT id, timestamptz '2001-02-03 04:05:06', date '2001-02-03', date '2001-02-03', interval '2 days' FROM t
  options: {now: "2001-02-03 04:05:06"}
  status: AGREEMENT_ON_TESTED_STATES
- name: a-setting-changes-the-day
  engines: *only
  schema: *t
  reference: SELECT at::date FROM t
  candidate: SELECT (at AT TIME ZONE 'UTC')::date FROM t
  options: {settings: {TimeZone: Asia/Tokyo}}
  rows: 1

- name: distinct-on-without-a-full-order
  engines: *only
  schema: *t
  reference: SELECT DISTINCT ON (n) n, s FROM t ORDER BY n
  candidate: SELECT n, min(s) FROM t GROUP BY n ORDER BY n
  status: TIE_DEPENDENT
- name: the-order-within-an-aggregate
  engines: *only
  schema: *t
  reference: SELECT string_agg(s, ',') FROM t
  candidate: SELECT string_agg(s, ',' ORDER BY id DESC) FROM t
  status: TIE_DEPENDENT
- name: a-tie-under-distinct
  engines: *only
  schema: *t
  reference: SELECT DISTINCT n, id FROM t ORDER BY n LIMIT 1
  candidate: SELECT n, id FROM t ORDER BY n, id DESC LIMIT 1
  status: TIE_DEPENDENT
- name: a-choice-inside-a-function
  engines: *only
  schema: |-
    CREATE TABLE t (id int PRIMARY KEY);
    CREATE FUNCTION any_id() RETURNS int STABLE LANGUAGE sql AS 'SELECT id FROM t LIMIT 1'
  reference: SELECT any_id()
  candidate: SELECT max(id) FROM t
  status: TIE_DEPENDENT
- name: a-volatile-function
  engines: *only
  schema: *t
  reference: SELECT id FROM t
  candidate: SELECT id FROM t WHERE random() < 2
  status: UNSUPPORTED
  error: nondeterministic
- name: a-writing-cte
  engines: *only
  schema: *t
  reference: SELECT id FROM t
  candidate: WITH gone AS (DELETE FROM t RETURNING id) SELECT id FROM gone
  status: UNSUPPORTED
  error: write

- name: schemas-domains-and-generated-columns
  engines: *only
  schema: |-
    CREATE SCHEMA "Stock";
    CREATE DOMAIN "Stock".amount AS int NOT NULL CHECK (VALUE BETWEEN 500 AND 900);
    CREATE TABLE "Stock"."Crate" (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, "Each" "Stock".amount,
      total int GENERATED ALWAYS AS ("Each" * 2) STORED)
  reference: SELECT id FROM "Stock"."Crate" WHERE total > 1400
  candidate: SELECT id FROM "Stock"."Crate" WHERE "Each" >= 700
  rows: 2
- name: citext-is-unique-in-any-case
  engines: *only
  schema: CREATE EXTENSION citext; CREATE TABLE t (name citext NOT NULL UNIQUE)
  reference: SELECT count(*) FROM t
  candidate: SELECT count(DISTINCT lower(name::text)) FROM t
  status: AGREEMENT_ON_TESTED_STATES
- name: a-row-must-fit-a-partition
  engines: *only
  schema: |-
    CREATE TABLE reading (day date NOT NULL, level int) PARTITION BY RANGE (day);
    CREATE TABLE reading_spring PARTITION OF reading FOR VALUES FROM ('2031-03-01') TO ('2031-06-01');
    CREATE TABLE reading_summer PARTITION OF reading FOR VALUES FROM ('2031-06-01') TO ('2031-09-01')
  reference: SELECT level FROM reading
  candidate: SELECT level FROM reading_spring
  rows: 1
- name: deferred-keys-in-a-circle
  engines: *only
  schema: |-
    CREATE TABLE crew (id int PRIMARY KEY, captain int NOT NULL);
    CREATE TABLE sailor (id int PRIMARY KEY, crew int NOT NULL REFERENCES crew DEFERRABLE INITIALLY DEFERRED);
    ALTER TABLE crew ADD FOREIGN KEY (captain) REFERENCES sailor DEFERRABLE INITIALLY DEFERRED
  reference: SELECT count(*) FROM sailor
  candidate: SELECT count(*) FROM crew
  rows: 3
- name: a-trigger-is-a-rule
  engines: *only
  schema: |-
    CREATE TABLE t (a int NOT NULL);
    CREATE FUNCTION clamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.a := greatest(NEW.a, 0); RETURN NEW; END $$;
    CREATE TRIGGER clamp BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION clamp()
  reference: SELECT a FROM t
  candidate: SELECT abs(a) FROM t
  status: AGREEMENT_ON_TESTED_STATES
- name: a-missing-extension-spares-other-tables
  engines: *only
  schema: &lacking |-
    CREATE EXTENSION IF NOT EXISTS no_such_extension;
    CREATE TABLE place (id int PRIMARY KEY, shape its_type); CREATE TABLE t (a int)
  reference: SELECT a FROM t
  candidate: SELECT DISTINCT a FROM t
  rows: 2
- name: a-missing-extension-stops-its-own-table
  engines: *only
  schema: *lacking
  reference: SELECT id FROM place
  candidate: SELECT 1
  status: UNSUPPORTED
- name: the-clock-stands-still-inside-strings
  engines: *only
  schema: *t
  reference: |-
    SELECT ('now'::text)::date, 'today 09:00'::timestamp, '{today}'::date[], '[yesterday,)'::daterange, day < 'tomorrow', 'for now' FROM t
  candidate: |-
    SELECT current_date, current_date + time '09:00', ARRAY[current_date], daterange(current_date - 1, NULL), day <= current_date, 'for ' || 'now' FROM t
  options: {now: "2001-02-03 04:05:06"}
  status: AGREEMENT_ON_TESTED_STATES
- name: the-clock-stands-still-in-a-default-argument
  engines: *only
  schema: |-
    CREATE TABLE t (id int);
    CREATE FUNCTION since(day date DEFAULT current_date) RETURNS date LANGUAGE sql AS 'SELECT day'
  reference: |-
    SELECT since() FROM t
  candidate: |-
    SELECT date '2001-02-03' FROM t
  options: {now: "2001-02-03 04:05:06"}
  status: AGREEMENT_ON_TESTED_STATES
- name: a-body-that-may-read-the-clock-unseen-is-refused
  engines: *only
  schema: |-
    CREATE TABLE t (id int);
    CREATE FUNCTION day() RETURNS date LANGUAGE plpgsql AS $$ BEGIN RETURN 'today'; END $$
  reference: |-
    SELECT day() FROM t
  candidate: |-
    SELECT current_date FROM t
  status: UNSUPPORTED
- name: equally-common-values-tie
  engines: *only
  schema: *t
  reference: |-
    SELECT mode() WITHIN GROUP (ORDER BY n) FROM t
  candidate: |-
    SELECT mode() WITHIN GROUP (ORDER BY n DESC) FROM t
  status: TIE_DEPENDENT
- name: a-missing-locale-spares-other-tables
  engines: *only
  schema: |-
    CREATE TABLE word (text text COLLATE "xx_YY.utf8"); CREATE TABLE t (a int)
  reference: |-
    SELECT a FROM t
  candidate: |-
    SELECT DISTINCT a FROM t
  rows: 2
- name: all-of-a-list-or-any
  engines: *only
  schema: *t
  reference: |-
    SELECT id FROM t WHERE tags @> ARRAY['oak', 'elm']
  candidate: |-
    SELECT id FROM t WHERE tags && '{oak,elm}'
  rows: 2
- name: the-time-between-two-columns
  engines: *only
  schema: |-
    CREATE TABLE t (opened timestamp, closed timestamp)
  reference: |-
    SELECT 1 FROM t WHERE closed - opened > interval '47 minutes'
  candidate: |-
    SELECT 1 FROM t WHERE closed - opened >= interval '47 minutes'
  rows: 2
- name: dates-in-a-format-of-their-own
  engines: *only
  schema: *t
  reference: |-
    SELECT id FROM t WHERE to_date(s, 'DD/MM/YYYY') > date '2019-03-14'
  candidate: |-
    SELECT id FROM t WHERE to_date(s, 'DD/MM/YYYY') >= date '2019-03-14'
  rows: 2
- name: a-real-rounds-its-half-to-even
  engines: *only
  schema: *t
  reference: |-
    SELECT round(price) FROM t
  candidate: |-
    SELECT round(price::float8) FROM t
  rows: 1
- name: rows-keep-clear-of-an-exclusion
  engines: *only
  schema: |-
    CREATE TABLE stay (guest int NOT NULL, arrives date NOT NULL, leaves date NOT NULL CHECK (leaves > arrives),
      EXCLUDE USING gist (daterange(arrives, leaves) WITH &&))
  reference: SELECT guest FROM stay
  candidate: SELECT DISTINCT guest FROM stay
  rows: 2
- name: either-of-two-equal-decimals-is-kept
  engines: *only
  schema: *t
  reference: SELECT greatest(n, price)::text FROM t
  candidate: SELECT greatest(price, n)::text FROM t
  status: TIE_DEPENDENT
- name: an-exact-average-and-a-real-one-part-where-numbers-cancel
  engines: *only
  schema: CREATE TABLE reading (taken text)
  reference: SELECT avg(CAST(taken AS numeric)) FROM reading
  candidate: SELECT avg(CAST(taken AS float)) FROM reading
  rows: 2
- name: a-result-without-columns
  engines: *only
  schema: CREATE TABLE t (a integer NOT NULL)
  reference: SELECT a FROM t
  candidate: SELECT FROM t
- name: the-clock-in-a-grouping-key
  engines: *only
  schema: *t
  reference: |-
    SELECT current_date - day, now()::date, count(*) FROM t GROUP BY current_date - day
  candidate: |-
    SELECT current_date - day, c.now, count(n) FROM t, (SELECT now()::timestamp(0) without time zone::date) c GROUP BY 1, 2
- name: the-clock-in-the-default-of-an-argument
  engines: *only
  schema: |-
    CREATE TABLE p (at timestamptz);
    CREATE FUNCTION f(since timestamptz DEFAULT date_trunc('month', now())) RETURNS timestamptz STABLE RETURN since
  reference: SELECT 1 FROM p WHERE at > f()
  candidate: SELECT 1 FROM p WHERE at > date_trunc('month', now())
  status: AGREEMENT_ON_TESTED_STATES
- name: a-domain-keeps-its-collation
  engines: *only
  schema: CREATE DOMAIN word AS text COLLATE "en-x-icu"; CREATE TABLE p (a word)
  reference: SELECT a FROM p WHERE a < 'B'
  candidate: SELECT a FROM p WHERE a COLLATE "C" < 'B'
- name: a-cast-of-the-users-own
  engines: *only
  schema: |-
    CREATE TYPE mood AS ENUM ('low', 'high'); CREATE TABLE p (a mood);
    CREATE FUNCTION level(a mood) RETURNS int IMMUTABLE RETURN (a = 'high')::int; CREATE CAST (mood AS int) WITH FUNCTION level(mood)
  reference: |-
    SELECT a::int FROM p
  candidate: |-
    SELECT DISTINCT a::int FROM p
- name: a-materialized-view-with-options
  engines: *only
  schema: CREATE TABLE p (a int); CREATE MATERIALIZED VIEW m (b) WITH (fillfactor = '70') AS SELECT a FROM p WITH NO DATA
  reference: SELECT b FROM m
  candidate: SELECT DISTINCT a FROM p
- name: a-text-search-configuration-of-the-users-own
  engines: *only
  schema: |-
    CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english);
    CREATE TEXT SEARCH CONFIGURATION notes (COPY = simple);
    ALTER TEXT SEARCH CONFIGURATION notes ALTER MAPPING FOR asciiword WITH stems;
    CREATE TABLE p (a text CHECK (a = 'running'))
  reference: SELECT to_tsvector('notes', a) FROM p
  candidate: SELECT to_tsvector('simple', a) FROM p
- name: a-missing-dictionary-spares-other-queries
  engines: *only
  schema: &wordless |-
    CREATE TEXT SEARCH DICTIONARY ours (TEMPLATE = simple, STOPWORDS = no_such_file);
    CREATE TEXT SEARCH CONFIGURATION public.notes (PARSER = default);
    ALTER TEXT SEARCH CONFIGURATION public.notes ADD MAPPING FOR asciiword WITH ours;
    ALTER TEXT SEARCH CONFIGURATION public.notes ADD MAPPING FOR uint WITH simple;
    CREATE TABLE p (a text)
  reference: SELECT a FROM p
  candidate: SELECT DISTINCT a FROM p
- name: a-missing-dictionary-takes-its-configuration-along
  engines: *only
  schema: *wordless
  reference: SELECT to_tsvector('notes', a) FROM p
  candidate: SELECT to_tsvector('simple', a) FROM p
  status: QUERY_ERROR
