# MySQL's own ways.
- name: equality-overlooks-case-and-accents
  engines: &only [mysql]
  schema: &t |-
    CREATE TABLE t (id INT PRIMARY KEY, n INT, s VARCHAR(20), stock INT UNSIGNED, price DECIMAL(6, 2), ratio DOUBLE,
      day DATE, at DATETIME(3), grade ENUM('poor', 'fair', 'good'), tags SET('oak', 'elm'), doc JSON, ok BOOLEAN)
  reference: SELECT id FROM t WHERE s = 'cafe'
  candidate: SELECT id FROM t WHERE s = "CAFÉ"
  status: AGREEMENT_ON_TESTED_STATES
- name: bytes-do-not
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE s = 'cafe'
  candidate: SELECT id FROM t WHERE CAST(s AS BINARY) = 'cafe'
- name: an-older-collation-pads-with-spaces
  engines: *only
  schema: CREATE TABLE p (s VARCHAR(9) COLLATE utf8mb4_general_ci)
  reference: SELECT count(*) FROM p WHERE s = 'a'
  candidate: SELECT count(*) FROM p WHERE s LIKE 'a'
  rows: 1
- name: text-is-compared-to-a-number-as-a-number
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE s = 7
  candidate: SELECT id FROM t WHERE s = '7'
- name: a-quotient-has-four-more-digits
  engines: *only
  schema: *t
  reference: SELECT n / 3 FROM t
  candidate: SELECT n / 3e0 FROM t
  rows: 1
- name: div-rounds-toward-zero
  engines: *only
  schema: *t
  reference: SELECT n DIV 10 FROM t
  candidate: SELECT floor(n / 10) FROM t
  rows: 1
- name: an-unsigned-difference-may-not-be-negative
  engines: *only
  schema: *t
  reference: SELECT CAST(stock AS SIGNED) - 5 FROM t
  candidate: SELECT stock - 5 FROM t
  status: QUERY_ERROR
  error: runtime
- name: an-enum-sorts-by-its-place
  engines: *only
  schema: *t
  reference: SELECT grade FROM t ORDER BY grade LIMIT 1
  candidate: SELECT grade FROM t ORDER BY concat(grade) LIMIT 1
  rows: 2
- name: a-set-may-have-several-members
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE find_in_set('elm', tags)
  candidate: SELECT id FROM t WHERE tags = 'elm'
  shows: oak,elm
- name: a-month-is-not-thirty-days
  engines: *only
  schema: *t
  reference: SELECT date_add(day, INTERVAL 1 MONTH) FROM t
  candidate: SELECT day + INTERVAL 30 DAY FROM t
  rows: 1
- name: a-formatted-date-on-its-boundary
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE date_format(day, '%Y-%m') = '2031-05'
  candidate: SELECT id FROM t WHERE day BETWEEN '2031-05-01' AND '2031-05-30'
  shows: '2031-05-31'
- name: the-clock-is-frozen
  engines: *only
  schema: *t
  reference: SELECT id, now(6) FROM t
  candidate: SELECT id, sysdate(6) FROM t
  status: AGREEMENT_ON_TESTED_STATES
- name: a-path-in-a-document
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE doc ->> '$.rim.mm' > 85
  candidate: SELECT id FROM t WHERE doc ->> '$.rim.mm' >= 85
- name: concat-keeps-a-null
  engines: *only
  schema: *t
  reference: SELECT concat(s, n) FROM t
  candidate: SELECT concat_ws('', s, n) FROM t
  rows: 1
- name: a-bare-column-is-a-tie
  engines: *only
  schema: *t
  reference: SELECT n, price FROM t GROUP BY n
  candidate: SELECT n, max(price) FROM t GROUP BY n
  options: {settings: {sql_mode: STRICT_TRANS_TABLES}}
  status: TIE_DEPENDENT
- name: a-bare-column-beside-any-aggregate
  engines: *only
  schema: *t
  reference: SELECT n, bit_or(id) FROM t
  candidate: SELECT max(n), bit_or(id) FROM t
  options: {settings: {sql_mode: STRICT_TRANS_TABLES}}
  status: TIE_DEPENDENT
- name: the-stock-mode-refuses-it
  engines: *only
  schema: *t
  reference: SELECT n, max(price) FROM t GROUP BY n
  candidate: SELECT n, price FROM t GROUP BY n
  status: QUERY_ERROR
- name: a-tie-under-a-limit-with-a-comma
  engines: *only
  schema: *t
  reference: SELECT id FROM t ORDER BY n LIMIT 1, 1
  candidate: SELECT id FROM t ORDER BY n, id DESC LIMIT 1, 1
  status: TIE_DEPENDENT
- name: a-tie-in-a-window
  engines: *only
  schema: *t
  reference: SELECT id, row_number() OVER (ORDER BY n) FROM t
  candidate: SELECT id, row_number() OVER (ORDER BY n, id DESC) FROM t
  status: TIE_DEPENDENT
- name: a-tie-in-a-view
  engines: *only
  schema: CREATE TABLE v (id INT PRIMARY KEY, n INT); CREATE VIEW least_one AS SELECT id FROM v ORDER BY n LIMIT 1
  reference: SELECT id FROM least_one
  candidate: SELECT id FROM v ORDER BY n, id DESC LIMIT 1
  status: TIE_DEPENDENT
- name: a-stored-function-goes-into-the-fixture
  engines: *only
  schema: |-
    CREATE TABLE bill (id INT AUTO_INCREMENT PRIMARY KEY, cents INT NOT NULL);
    DELIMITER //
    CREATE DEFINER=`someone`@`%` FUNCTION taxed(cents INT) RETURNS INT DETERMINISTIC
    BEGIN DECLARE tax INT DEFAULT cents DIV 5; RETURN cents + tax; END//
    DELIMITER ;
    CREATE VIEW due AS SELECT id, taxed(cents) AS total FROM bill;
  reference: SELECT total FROM due
  candidate: SELECT round(cents * 1.2) FROM bill
  shows: DELIMITER
- name: a-trigger-is-a-rule
  engines: *only
  schema: |-
    CREATE TABLE dose (mg INT NOT NULL) ENGINE=MyISAM;
    CREATE TRIGGER least_dose BEFORE INSERT ON dose FOR EACH ROW SET NEW.mg = greatest(NEW.mg, 5);
  reference: SELECT mg FROM dose
  candidate: SELECT mg FROM dose WHERE mg >= 5
  status: AGREEMENT_ON_TESTED_STATES
- name: a-check-and-a-generated-column
  engines: *only
  schema: CREATE TABLE box (w INT NOT NULL CHECK (w > 100), kind VARCHAR(4) NOT NULL CHECK (kind IN ('flat', 'tall')), area INT AS (w * w))
  reference: SELECT area FROM box
  candidate: SELECT area FROM box WHERE kind = 'flat'
  shows: tall
- name: rows-that-point-at-each-other
  engines: *only
  schema: |-
    CREATE DATABASE firm; USE firm; SET foreign_key_checks = 0;
    CREATE TABLE firm.staff (id INT PRIMARY KEY, office INT NOT NULL, FOREIGN KEY (office) REFERENCES firm.office (id));
    CREATE TABLE office (id INT PRIMARY KEY, head INT NOT NULL, FOREIGN KEY (head) REFERENCES staff (id));
  reference: SELECT count(*) FROM staff
  candidate: SELECT count(DISTINCT office) FROM staff
  rows: 3
- name: a-backslash-and-a-backtick-stay-text
  engines: *only
  schema: CREATE TABLE `o``dd` (`a "b"` VARCHAR(9))
  reference: SELECT 1 FROM `o``dd` WHERE `a "b"` = 'x\\''y'
  candidate: SELECT 1 FROM `o``dd` WHERE `a "b"` = 'z' AND `a "b"` = 'w'
  rows: 1
- name: a-long-list-is-cut
  engines: *only
  schema: CREATE TABLE stamp (id INT PRIMARY KEY)
  reference: SELECT max(id) FROM stamp
  candidate: SELECT substring_index(group_concat(id ORDER BY id), ',', -1) + 0 FROM stamp
- name: a-table-is-read-by-its-key
  engines: *only
  schema: *t
  reference: SELECT id, s FROM t
  candidate: SELECT id, s FROM t ORDER BY id
  status: AGREEMENT_ON_TESTED_STATES
- name: a-tie-in-one-list-of-all-rows
  engines: *only
  schema: *t
  reference: SELECT group_concat(s ORDER BY n) FROM t WHERE id BETWEEN 1 AND 9
  candidate: SELECT group_concat(s ORDER BY n, s) FROM t WHERE id BETWEEN 1 AND 9
  status: TIE_DEPENDENT
- name: a-union-may-keep-a-computed-spelling
  engines: *only
  schema: &two CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9)); CREATE TABLE w (id INT PRIMARY KEY, s VARCHAR(9))
  reference: SELECT lower(s) FROM t UNION SELECT s FROM w
  candidate: SELECT s FROM w UNION SELECT lower(s) FROM t
  status: TIE_DEPENDENT
- name: or-that-of-a-literal
  engines: *only
  schema: *two
  reference: SELECT s FROM t UNION SELECT 'Total'
  candidate: SELECT 'Total' UNION SELECT s FROM t
  status: TIE_DEPENDENT
- name: but-one-text-has-nothing-to-merge-with
  engines: *only
  schema: *two
  reference: SELECT DISTINCT lower(s) FROM t
  candidate: SELECT DISTINCT upper(s) FROM t
  rows: 1
- name: any-value-may-come-from-either-arm
  engines: *only
  schema: *two
  reference: SELECT any_value(id) FROM (SELECT 1 k, id FROM t UNION ALL SELECT 1, id FROM w) x GROUP BY k
  candidate: SELECT any_value(id) FROM (SELECT 1 k, id FROM w UNION ALL SELECT 1, id FROM t) x GROUP BY k
  status: TIE_DEPENDENT
- name: an-index-does-not-settle-the-order-of-an-array
  engines: *only
  schema: *two
  reference: SELECT json_arrayagg(id) FROM t
  candidate: SELECT json_arrayagg(id) FROM (SELECT id FROM t ORDER BY id DESC LIMIT 100000000000) x
  status: TIE_DEPENDENT
- name: full-text-search
  engines: *only
  schema: CREATE TABLE t (s TEXT, FULLTEXT (s))
  reference: SELECT s FROM t WHERE MATCH (s) AGAINST ('hello')
  candidate: SELECT s FROM t
  status: UNSUPPORTED
- name: a-zero-date-a-geometry-and-a-fixed-row
  engines: *only
  schema: |-
    SET sql_mode = '';
    CREATE TABLE t (a INT, sent DATETIME NOT NULL DEFAULT '0000-00-00 00:00:00', spot POINT NOT NULL SRID 3857,
      area MULTIPOLYGON NOT NULL, path LINESTRING NOT NULL) ENGINE = MyISAM ROW_FORMAT = FIXED
  reference: SELECT a FROM t
  candidate: SELECT DISTINCT a FROM t
  rows: 2
- name: partitions
  engines: *only
  schema: CREATE TABLE t (n INT) PARTITION BY RANGE (n) (PARTITION low VALUES LESS THAN (9), PARTITION high VALUES LESS THAN MAXVALUE)
  reference: SELECT n FROM t
  candidate: SELECT n + 1 FROM t
  rows: 1
- name: a-difference-that-no-fixture-shows-is-no-agreement
  engines: *only
  schema: CREATE TABLE t (n INT NOT NULL, v INT) PARTITION BY LIST (n) (PARTITION one VALUES IN (71234))
  reference: SELECT v FROM t
  candidate: SELECT v + 1 FROM t
  options: {max_states: 8}
  status: INCONCLUSIVE
- name: a-computed-moment-is-not-rounded
  engines: *only
  schema: CREATE TABLE t (id int PRIMARY KEY, d datetime NOT NULL CHECK (d IN ('2020-01-01 09:00:00', '2020-01-01 10:00:00')))
  reference: SELECT id FROM t ORDER BY d + INTERVAL 1 HOUR
  candidate: SELECT id FROM t ORDER BY d + INTERVAL 1 HOUR DESC
  rows: 2
- name: a-computed-integer-is-not-rounded
  engines: *only
  schema: CREATE TABLE t (id int PRIMARY KEY CHECK (id IN (40000001, 40000002)), ratio double)
  reference: SELECT id, ratio FROM t ORDER BY id - 1 LIMIT 1
  candidate: SELECT id, ratio FROM t ORDER BY id - 1 DESC LIMIT 1
  rows: 2
- name: a-trigger-keeps-its-escapes
  engines: *only
  schema: |-
    CREATE TABLE p (id INT PRIMARY KEY, s VARCHAR(9));
    DELIMITER $$
    create trigger g before insert on p for each row
    IF NEW.s NOT REGEXP '^a\\.b$' THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'it can''t be'; END IF$$
  reference: SELECT id FROM p WHERE s IN ('a.b', 'axb')
  candidate: SELECT id FROM p WHERE s = 'a.b'
  status: AGREEMENT_ON_TESTED_STATES
- name: a-function-keeps-its-collation
  engines: *only
  schema: &binary |-
    CREATE DATABASE shop COLLATE utf8mb4_bin; USE shop;
    CREATE TABLE p (id INT PRIMARY KEY, s VARCHAR(9));
    CREATE FUNCTION is_a(x VARCHAR(9)) RETURNS INT DETERMINISTIC RETURN x = 'a'
  reference: SELECT id FROM p WHERE is_a(s)
  candidate: SELECT id FROM p WHERE s = 'a'
  status: AGREEMENT_ON_TESTED_STATES
- name: a-fixture-sets-the-collation-of-a-function
  engines: *only
  schema: *binary
  reference: SELECT id FROM p WHERE is_a(s)
  candidate: SELECT id FROM p WHERE lower(s) = 'a'
  shows: ALTER DATABASE COLLATE 'utf8mb4_bin'
- name: a-function-keeps-its-mode
  engines: *only
  schema: &piped |-
    CREATE TABLE p (id INT PRIMARY KEY, s VARCHAR(9));
    SET sql_mode = 'PIPES_AS_CONCAT';
    CREATE FUNCTION f(x VARCHAR(9)) RETURNS VARCHAR(20) DETERMINISTIC RETURN x || '1'
  reference: SELECT f(s) FROM p
  candidate: SELECT concat(s, '1') FROM p
  status: AGREEMENT_ON_TESTED_STATES
- name: a-fixture-sets-the-mode-of-a-function
  engines: *only
  schema: *piped
  reference: SELECT f(s) FROM p
  candidate: SELECT concat('1', s) FROM p
  shows: PIPES_AS_CONCAT
- name: a-check-that-the-server-misprints
  engines: *only
  schema: CREATE TABLE p (s VARCHAR(9) COLLATE utf8mb4_bin NOT NULL CHECK (s <> '👍'))
  reference: SELECT 1 FROM p
  candidate: SELECT 1 FROM p WHERE s <> '👍'
  status: UNSUPPORTED
  says: question mark
- name: a-label-that-the-server-misprints
  engines: *only
  schema: CREATE TABLE p (s ENUM('👍', 'no') NOT NULL)
  reference: SELECT 1 FROM p
  candidate: SELECT 1 FROM p WHERE s IN ('👍', 'no')
  status: UNSUPPORTED
  says: question mark
- name: a-label-that-is-a-question-mark
  engines: *only
  schema: CREATE TABLE p (s ENUM('?', 'no') NOT NULL, note TEXT); INSERT INTO p VALUES ('no', '👍')
  reference: SELECT 1 FROM p
  candidate: SELECT 1 FROM p WHERE s = 'no'
- name: a-flag-holds-other-numbers-too
  engines: *only
  schema: *t
  reference: SELECT id FROM t WHERE ok IN (1, 2)
  candidate: SELECT id FROM t WHERE ok = 1
  needs: [extreme]
- name: words-of-a-dump-in-other-places
  engines: *only
  schema: |-
    ALTER DATABASE CHARACTER SET utf8mb4; SELECT DATABASE();
    CREATE TABLE p (engine TEXT, memory INT) ENGINE = MyISAM; INSERT INTO p (engine, memory) VALUES ('a', 2)
  reference: SELECT sys.memory FROM p sys
  candidate: SELECT memory FROM p
  status: AGREEMENT_ON_TESTED_STATES
