# Mistakes that one database hides, and rewrites that only look like mistakes. Model-labelled.

- name: not-in-with-null
  schema: |-
    CREATE TABLE dock(id INTEGER PRIMARY KEY);
    CREATE TABLE boat(id INTEGER PRIMARY KEY, dock_id INTEGER REFERENCES dock(id));
    INSERT INTO dock VALUES (1),(2);
    INSERT INTO boat VALUES (1,1);
  reference: |-
    SELECT id FROM dock d WHERE NOT EXISTS (SELECT 1 FROM boat b WHERE b.dock_id = d.id)
  candidate: |-
    SELECT id FROM dock WHERE id NOT IN (SELECT dock_id FROM boat)
  status: COUNTEREXAMPLE_FOUND

- name: fan-out-sum
  schema: |-
    CREATE TABLE invoice(id INTEGER PRIMARY KEY, cents INTEGER NOT NULL CHECK (cents > 0));
    CREATE TABLE parcel(id INTEGER PRIMARY KEY, invoice_id INTEGER NOT NULL REFERENCES invoice(id));
    INSERT INTO invoice VALUES (1,500);
    INSERT INTO parcel VALUES (1,1);
  reference: |-
    SELECT SUM(cents) FROM invoice WHERE id IN (SELECT invoice_id FROM parcel)
  candidate: |-
    SELECT SUM(i.cents) FROM invoice i JOIN parcel p ON p.invoice_id = i.id
  status: COUNTEREXAMPLE_FOUND

- name: limit-one-vs-all-maxima
  schema: |-
    CREATE TABLE kiln(id INTEGER PRIMARY KEY, peak INTEGER NOT NULL);
    INSERT INTO kiln VALUES (1,900),(2,1100);
  reference: |-
    SELECT id FROM kiln WHERE peak = (SELECT MAX(peak) FROM kiln)
  candidate: |-
    SELECT id FROM kiln ORDER BY peak DESC LIMIT 1
  status: COUNTEREXAMPLE_FOUND

- name: null-sorts-first
  schema: |-
    CREATE TABLE lap(id INTEGER PRIMARY KEY, millis INTEGER);
    INSERT INTO lap VALUES (1,61000),(2,59000);
  reference: |-
    SELECT id FROM lap WHERE millis IS NOT NULL ORDER BY millis, id LIMIT 1
  candidate: |-
    SELECT id FROM lap ORDER BY millis, id LIMIT 1
  status: COUNTEREXAMPLE_FOUND

- name: count-case-else-zero
  schema: |-
    CREATE TABLE weld(id INTEGER PRIMARY KEY, verdict TEXT NOT NULL);
  reference: |-
    SELECT COUNT(CASE WHEN verdict = 'cracked' THEN 1 END) FROM weld
  candidate: |-
    SELECT COUNT(CASE WHEN verdict = 'cracked' THEN 1 ELSE 0 END) FROM weld
  status: COUNTEREXAMPLE_FOUND

- name: group-by-label-vs-key
  schema: |-
    CREATE TABLE hive(id INTEGER PRIMARY KEY, label TEXT NOT NULL);
    CREATE TABLE harvest(id INTEGER PRIMARY KEY, hive_id INTEGER NOT NULL REFERENCES hive(id));
    INSERT INTO hive VALUES (1,'east');
    INSERT INTO harvest VALUES (1,1);
  reference: |-
    SELECT h.label, COUNT(*) FROM hive h JOIN harvest v ON v.hive_id = h.id GROUP BY h.id
  candidate: |-
    SELECT h.label, COUNT(*) FROM hive h JOIN harvest v ON v.hive_id = h.id GROUP BY h.label
  status: COUNTEREXAMPLE_FOUND

- name: double-quoted-names-a-column
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE shop(id INTEGER PRIMARY KEY, state TEXT NOT NULL, open TEXT);
  reference: |-
    SELECT id FROM shop WHERE state = 'open'
  candidate: |-
    SELECT id FROM shop WHERE state = "open"
  status: COUNTEREXAMPLE_FOUND

- name: invalid-utf8-in-starting-rows
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE town(id INTEGER PRIMARY KEY, name TEXT NOT NULL, homes INTEGER);
    INSERT INTO town VALUES (1,CAST(x'4772fc6e6175' AS TEXT),900),(2,CAST(x'4772e46e6175' AS TEXT),950);
  reference: |-
    SELECT name FROM town WHERE homes > 500
  candidate: |-
    SELECT name FROM town WHERE homes >= 500
  status: COUNTEREXAMPLE_FOUND

- name: fk-to-non-unique-parent
  engines: [sqlite]
  schema: |-
    CREATE TABLE zone(id INTEGER PRIMARY KEY, region TEXT NOT NULL);
    CREATE TABLE ballot(id INTEGER PRIMARY KEY, region TEXT NOT NULL REFERENCES zone(region));
    INSERT INTO zone VALUES (1,'north');
    INSERT INTO ballot VALUES (1,'north');
  reference: |-
    SELECT COUNT(*) FROM ballot WHERE region IN (SELECT region FROM zone)
  candidate: |-
    SELECT COUNT(*) FROM ballot b JOIN zone z ON z.region = b.region
  status: COUNTEREXAMPLE_FOUND

- name: starting-rows-violate-fk
  engines: [sqlite]
  schema: |-
    CREATE TABLE depot(id INTEGER PRIMARY KEY);
    CREATE TABLE van(id INTEGER PRIMARY KEY, depot_id INTEGER NOT NULL REFERENCES depot(id));
    INSERT INTO depot VALUES (1);
    INSERT INTO van VALUES (1,1),(2,404);
  reference: |-
    SELECT d.id, COUNT(v.id) FROM depot d LEFT JOIN van v ON v.depot_id = d.id GROUP BY d.id
  candidate: |-
    SELECT d.id, COUNT(*) FROM depot d LEFT JOIN van v ON v.depot_id = d.id GROUP BY d.id
  status: COUNTEREXAMPLE_FOUND

- name: both-empty-on-toy-data
  engines: [sqlite]
  schema: |-
    CREATE TABLE probe(id INTEGER PRIMARY KEY, site TEXT, depth_m INTEGER, status TEXT);
    INSERT INTO probe VALUES (1,'ridge',10,'ok'),(2,'basin',20,'ok');
  reference: |-
    SELECT id FROM probe WHERE site = 'trench' AND depth_m > 4000 AND status = 'lost'
  candidate: |-
    SELECT id FROM probe WHERE 0
  status: COUNTEREXAMPLE_FOUND

- name: secondary-sort-reversed
  schema: |-
    CREATE TABLE seat(id INTEGER PRIMARY KEY, tier INTEGER NOT NULL);
    INSERT INTO seat VALUES (1,1),(2,2);
  reference: |-
    SELECT id, tier FROM seat ORDER BY tier, id
  candidate: |-
    SELECT id, tier FROM seat ORDER BY tier, id DESC
  status: COUNTEREXAMPLE_FOUND

- name: view-hides-a-filter
  schema: |-
    CREATE TABLE tool(id INTEGER PRIMARY KEY, retired_on TEXT, price INTEGER NOT NULL);
    CREATE VIEW live_tool AS SELECT id, price FROM tool WHERE retired_on IS NULL;
  reference: |-
    SELECT MAX(price) FROM live_tool
  candidate: |-
    SELECT MAX(price) FROM tool
  status: COUNTEREXAMPLE_FOUND

- name: trigger-writes-second-table
  engines: [sqlite]
  schema: |-
    CREATE TABLE refund(id INTEGER PRIMARY KEY, cents INTEGER NOT NULL);
    CREATE TABLE review(refund_id INTEGER PRIMARY KEY REFERENCES refund(id));
    CREATE TRIGGER flag AFTER INSERT ON refund WHEN NEW.cents >= 1000 BEGIN INSERT INTO review VALUES (NEW.id);
    END;
  reference: |-
    SELECT r.id FROM refund r JOIN review v ON v.refund_id = r.id WHERE r.cents >= 1000
  candidate: |-
    SELECT r.id FROM refund r JOIN review v ON v.refund_id = r.id WHERE r.cents > 1000
  status: COUNTEREXAMPLE_FOUND

- name: nocase-lost-in-expression
  engines: [sqlite]
  schema: |-
    CREATE TABLE dye(id INTEGER PRIMARY KEY, shade TEXT NOT NULL COLLATE NOCASE CHECK (shade = trim(shade)));
  reference: |-
    SELECT id FROM dye WHERE shade = 'teal'
  candidate: |-
    SELECT id FROM dye WHERE trim(shade) = 'teal'
  status: COUNTEREXAMPLE_FOUND

- name: negated-correlation
  schema: |-
    CREATE TABLE lens(id INTEGER PRIMARY KEY, mount TEXT NOT NULL);
    CREATE TABLE body(id INTEGER PRIMARY KEY, mount TEXT NOT NULL);
  reference: |-
    SELECT id FROM lens l WHERE EXISTS (SELECT 1 FROM body b WHERE NOT (b.mount = l.mount))
  candidate: |-
    SELECT id FROM lens l WHERE NOT EXISTS (SELECT 1 FROM body b WHERE b.mount = l.mount)
  status: COUNTEREXAMPLE_FOUND

- name: having-count-50
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE pond(id INTEGER PRIMARY KEY);
    CREATE TABLE carp(id INTEGER PRIMARY KEY, pond_id INTEGER NOT NULL REFERENCES pond(id), tag TEXT NOT NULL UNIQUE);
  reference: |-
    SELECT pond_id FROM carp GROUP BY pond_id HAVING COUNT(*) > 50
  candidate: |-
    SELECT pond_id FROM carp GROUP BY pond_id HAVING COUNT(*) >= 50
  status: COUNTEREXAMPLE_FOUND

- name: limit-10-vs-11
  schema: |-
    CREATE TABLE stall(id INTEGER PRIMARY KEY, market TEXT NOT NULL);
    CREATE TABLE sale(id INTEGER PRIMARY KEY, stall_id INTEGER NOT NULL REFERENCES stall(id), cents INTEGER NOT NULL);
  reference: |-
    SELECT s.id, SUM(x.cents) AS t FROM stall s JOIN sale x ON x.stall_id = s.id WHERE s.market = 'harbour' GROUP BY s.id ORDER BY t DESC, s.id LIMIT 10
  candidate: |-
    SELECT s.id, SUM(x.cents) AS t FROM stall s JOIN sale x ON x.stall_id = s.id WHERE s.market = 'harbour' GROUP BY s.id ORDER BY t DESC, s.id LIMIT 11
  status: COUNTEREXAMPLE_FOUND

- name: window-frame-14
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE rain(gauge TEXT NOT NULL, day INTEGER NOT NULL, mm INTEGER NOT NULL CHECK (mm >= 0), PRIMARY KEY (gauge, day));
  reference: |-
    SELECT gauge, day, SUM(mm) OVER (PARTITION BY gauge ORDER BY day ROWS 13 PRECEDING) FROM rain
  candidate: |-
    SELECT gauge, day, SUM(mm) OVER (PARTITION BY gauge ORDER BY day ROWS 14 PRECEDING) FROM rain
  status: COUNTEREXAMPLE_FOUND

- name: recursive-depth-7
  schema: |-
    CREATE TABLE folder(id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES folder(id), CHECK (parent_id < id));
  reference: |-
    WITH RECURSIVE w(id, depth) AS (SELECT id, 0 FROM folder WHERE parent_id IS NULL UNION ALL SELECT f.id, w.depth + 1 FROM folder f JOIN w ON f.parent_id = w.id) SELECT COUNT(*) FROM w
  candidate: |-
    WITH RECURSIVE w(id, depth) AS (SELECT id, 0 FROM folder WHERE parent_id IS NULL UNION ALL SELECT f.id, w.depth + 1 FROM folder f JOIN w ON f.parent_id = w.id WHERE w.depth < 6) SELECT COUNT(*) FROM w
  status: COUNTEREXAMPLE_FOUND

- name: cyclic-not-null-fks
  engines: [sqlite]
  schema: |-
    CREATE TABLE crew(id INTEGER PRIMARY KEY, lead_id INTEGER NOT NULL UNIQUE REFERENCES rower(id) DEFERRABLE INITIALLY DEFERRED);
    CREATE TABLE rower(id INTEGER PRIMARY KEY, crew_id INTEGER NOT NULL REFERENCES crew(id) DEFERRABLE INITIALLY DEFERRED);
  reference: |-
    SELECT c.id FROM crew c JOIN rower r ON r.id = c.lead_id
  candidate: |-
    SELECT c.id FROM crew c JOIN rower r ON r.id = c.lead_id AND r.crew_id = c.id
  status: COUNTEREXAMPLE_FOUND

- name: composite-fk-half-join
  engines: [sqlite]
  schema: |-
    CREATE TABLE bin(site TEXT, aisle INTEGER, slot INTEGER, chilled INTEGER NOT NULL CHECK (chilled IN (0,1)), PRIMARY KEY (site, aisle, slot)) WITHOUT ROWID;
    CREATE TABLE carton(id INTEGER PRIMARY KEY, site TEXT NOT NULL, aisle INTEGER NOT NULL, slot INTEGER NOT NULL, FOREIGN KEY (site, aisle, slot) REFERENCES bin(site, aisle, slot));
  reference: |-
    SELECT c.id FROM carton c JOIN bin b USING (site, aisle, slot) WHERE b.chilled = 1
  candidate: |-
    SELECT c.id FROM carton c JOIN bin b USING (aisle, slot) WHERE b.chilled = 1
  status: COUNTEREXAMPLE_FOUND

- name: strict-generated-product
  engines: [sqlite]
  schema: |-
    CREATE TABLE line(id INTEGER PRIMARY KEY, qty INTEGER NOT NULL CHECK (qty BETWEEN 2 AND 99), unit INTEGER NOT NULL CHECK (unit > 0), total INTEGER GENERATED ALWAYS AS (qty * unit) STORED) STRICT;
  reference: |-
    SELECT id FROM line WHERE total > 7777
  candidate: |-
    SELECT id FROM line WHERE total >= 7777
  status: COUNTEREXAMPLE_FOUND

- name: like-underscore
  schema: |-
    CREATE TABLE job(id INTEGER PRIMARY KEY, name TEXT NOT NULL);
    INSERT INTO job VALUES (1,'tmp_load_old'),(2,'nightly');
  reference: |-
    SELECT id FROM job WHERE name LIKE 'tmp!_%!_old' ESCAPE '!'
  candidate: |-
    SELECT id FROM job WHERE name LIKE 'tmp!_%_old' ESCAPE '!'
  status: COUNTEREXAMPLE_FOUND

- name: instr-vs-like-case
  engines: [sqlite]
  schema: |-
    CREATE TABLE memo(id INTEGER PRIMARY KEY, body TEXT NOT NULL CHECK (length(body) >= 20));
  reference: |-
    SELECT id FROM memo WHERE instr(body,'valve leak') > 0 AND body GLOB '*#[0-9][0-9]'
  candidate: |-
    SELECT id FROM memo WHERE body LIKE '%valve leak%' AND body GLOB '*#[0-9][0-9]'
  status: COUNTEREXAMPLE_FOUND

- name: leap-day
  engines: [sqlite]
  schema: |-
    CREATE TABLE frost(id INTEGER PRIMARY KEY, day TEXT NOT NULL CHECK (day IS date(day, '+0 days')));
  reference: |-
    SELECT id FROM frost WHERE strftime('%m', day) = '02'
  candidate: |-
    SELECT id FROM frost WHERE substr(day, -5) BETWEEN '02-01' AND '02-28'
  status: COUNTEREXAMPLE_FOUND

- name: age-by-year-subtraction
  engines: [sqlite]
  schema: |-
    CREATE TABLE cask(id INTEGER PRIMARY KEY, filled TEXT NOT NULL CHECK (filled IS date(filled)), opened TEXT NOT NULL CHECK (opened IS date(opened)), CHECK (opened > filled));
  reference: |-
    SELECT id FROM cask WHERE date(filled, '+18 years') <= opened
  candidate: |-
    SELECT id FROM cask WHERE strftime('%Y', opened) - strftime('%Y', filled) >= 18
  status: COUNTEREXAMPLE_FOUND

- name: json-each-duplicates
  engines: [sqlite]
  schema: |-
    CREATE TABLE photo(id INTEGER PRIMARY KEY, tags TEXT NOT NULL CHECK (json_valid(tags) AND json_type(tags) = 'array'));
    INSERT INTO photo VALUES (1,'["dusk","sea"]');
  reference: |-
    SELECT id FROM photo WHERE EXISTS (SELECT 1 FROM json_each(photo.tags) WHERE value = 'dusk')
  candidate: |-
    SELECT photo.id FROM photo, json_each(photo.tags) j WHERE j.value = 'dusk'
  status: COUNTEREXAMPLE_FOUND

- name: integer-beyond-2-53
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE packet(id INTEGER PRIMARY KEY, sent_ns INTEGER NOT NULL, seen_ns INTEGER NOT NULL, CHECK (sent_ns >= 0 AND seen_ns >= sent_ns));
  reference: |-
    SELECT id FROM packet WHERE seen_ns > sent_ns
  candidate: |-
    SELECT id FROM packet WHERE CAST(seen_ns AS REAL) > CAST(sent_ns AS REAL)
  status: COUNTEREXAMPLE_FOUND

- name: arithmetic-needle
  schema: |-
    CREATE TABLE pallet(id INTEGER PRIMARY KEY, boxes INTEGER NOT NULL CHECK (boxes >= 0), loose INTEGER NOT NULL CHECK (loose BETWEEN 0 AND 36));
  reference: |-
    SELECT id FROM pallet WHERE boxes * 37 + loose < 10007
  candidate: |-
    SELECT id FROM pallet WHERE boxes * 37 + loose <= 10007
  status: COUNTEREXAMPLE_FOUND

- name: twelve-months-distinct
  engines: [sqlite]
  schema: |-
    CREATE TABLE meter(id INTEGER PRIMARY KEY);
    CREATE TABLE reading(meter_id INTEGER NOT NULL REFERENCES meter(id), day TEXT NOT NULL CHECK (day IS date(day)), PRIMARY KEY (meter_id, day));
  reference: |-
    SELECT meter_id FROM reading WHERE strftime('%Y', day) = '2019' GROUP BY meter_id HAVING COUNT(DISTINCT strftime('%m', day)) >= 12
  candidate: |-
    SELECT meter_id FROM reading WHERE strftime('%Y', day) = '2019' GROUP BY meter_id HAVING COUNT(*) >= 12
  status: COUNTEREXAMPLE_FOUND

- name: all-three-by-count
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE diver(id INTEGER PRIMARY KEY);
    CREATE TABLE course(id INTEGER PRIMARY KEY, title TEXT NOT NULL UNIQUE);
    CREATE TABLE pass(id INTEGER PRIMARY KEY, diver_id INTEGER NOT NULL REFERENCES diver(id), course_id INTEGER NOT NULL REFERENCES course(id));
  reference: |-
    SELECT p.diver_id FROM pass p JOIN course c ON c.id = p.course_id WHERE c.title = 'cave' INTERSECT SELECT p.diver_id FROM pass p JOIN course c ON c.id = p.course_id WHERE c.title = 'wreck' INTERSECT SELECT p.diver_id FROM pass p JOIN course c ON c.id = p.course_id WHERE c.title = 'ice'
  candidate: |-
    SELECT p.diver_id FROM pass p JOIN course c ON c.id = p.course_id WHERE c.title IN ('cave','wreck','ice') GROUP BY p.diver_id HAVING COUNT(*) >= 3
  status: COUNTEREXAMPLE_FOUND

- name: join-removed-by-fk
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE shelf(id INTEGER PRIMARY KEY, room TEXT);
    CREATE TABLE jar(id INTEGER PRIMARY KEY, shelf_id INTEGER NOT NULL REFERENCES shelf(id), grams INTEGER);
  reference: |-
    SELECT j.id, j.grams FROM jar j JOIN shelf s ON s.id = j.shelf_id
  candidate: |-
    SELECT id, grams FROM jar
  status: AGREEMENT_ON_TESTED_STATES

- name: not-in-over-not-null
  schema: |-
    CREATE TABLE shelf(id INTEGER PRIMARY KEY, room TEXT);
    CREATE TABLE jar(id INTEGER PRIMARY KEY, shelf_id INTEGER NOT NULL REFERENCES shelf(id), grams INTEGER);
  reference: |-
    SELECT id FROM shelf WHERE id NOT IN (SELECT shelf_id FROM jar)
  candidate: |-
    SELECT s.id FROM shelf s LEFT JOIN jar j ON j.shelf_id = s.id WHERE j.id IS NULL
  status: AGREEMENT_ON_TESTED_STATES

- name: composite-fk-join-removed
  engines: [sqlite]
  schema: |-
    CREATE TABLE plot(field TEXT, n INTEGER, PRIMARY KEY (field, n)) WITHOUT ROWID;
    CREATE TABLE crop(id INTEGER PRIMARY KEY, field TEXT NOT NULL, n INTEGER NOT NULL, FOREIGN KEY (field, n) REFERENCES plot(field, n));
  reference: |-
    SELECT COUNT(p.field) FROM crop c JOIN plot p ON p.field = c.field AND p.n = c.n
  candidate: |-
    SELECT COUNT(*) FROM crop
  status: AGREEMENT_ON_TESTED_STATES

- name: self-fk-parent-exists
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE step(id INTEGER PRIMARY KEY, after_id INTEGER REFERENCES step(id));
  reference: |-
    SELECT a.id FROM step a JOIN step b ON b.id = a.after_id
  candidate: |-
    SELECT id FROM step WHERE after_id IS NOT NULL
  status: AGREEMENT_ON_TESTED_STATES

- name: strict-integer-boundary
  engines: [sqlite]
  schema: |-
    CREATE TABLE show(id INTEGER PRIMARY KEY, yr INTEGER) STRICT;
  reference: |-
    SELECT id FROM show WHERE yr > 1998
  candidate: |-
    SELECT id FROM show WHERE yr >= 1999
  status: AGREEMENT_ON_TESTED_STATES

- name: nocase-equals-lower
  engines: [sqlite]
  schema: |-
    CREATE TABLE paint(id INTEGER PRIMARY KEY, shade TEXT COLLATE NOCASE);
  reference: |-
    SELECT id FROM paint WHERE shade = 'Ochre'
  candidate: |-
    SELECT id FROM paint WHERE lower(shade) = 'ochre'
  status: AGREEMENT_ON_TESTED_STATES

- name: expression-unique-count
  engines: [sqlite, postgres]
  schema: |-
    CREATE TABLE tag(id INTEGER PRIMARY KEY, word TEXT NOT NULL);
    CREATE UNIQUE INDEX tag_ci ON tag(lower(word));
  reference: |-
    SELECT COUNT(DISTINCT upper(word)) FROM tag
  candidate: |-
    SELECT COUNT(*) FROM tag
  status: AGREEMENT_ON_TESTED_STATES

- name: generated-column-through-view
  engines: [sqlite]
  schema: |-
    CREATE TABLE rug(id INTEGER PRIMARY KEY, w INTEGER NOT NULL, h INTEGER NOT NULL, area INTEGER GENERATED ALWAYS AS (w * h) VIRTUAL);
    CREATE VIEW big_rug AS SELECT id, area FROM rug WHERE area > 6;
  reference: |-
    SELECT id, area FROM big_rug
  candidate: |-
    SELECT id, h * w FROM rug WHERE h * w > 6
  status: AGREEMENT_ON_TESTED_STATES

- name: trigger-forbids-negative
  engines: [sqlite]
  schema: |-
    CREATE TABLE tank(id INTEGER PRIMARY KEY, litres INTEGER NOT NULL);
    CREATE TRIGGER no_neg_i BEFORE INSERT ON tank WHEN NEW.litres < 0 BEGIN SELECT RAISE(ABORT,'negative');
    END;
    CREATE TRIGGER no_neg_u BEFORE UPDATE ON tank WHEN NEW.litres < 0 BEGIN SELECT RAISE(ABORT,'negative');
    END;
  reference: |-
    SELECT id FROM tank WHERE litres > 0
  candidate: |-
    SELECT id FROM tank WHERE litres <> 0
  status: AGREEMENT_ON_TESTED_STATES

- name: float-summation-order
  schema: |-
    CREATE TABLE dose(id INTEGER PRIMARY KEY, batch INTEGER NOT NULL, ml REAL NOT NULL CHECK (ml BETWEEN 0.001 AND 1000));
  reference: |-
    SELECT SUM(ml) * 100 / 7 FROM dose
  candidate: |-
    SELECT SUM(s / 7) * 100 FROM (SELECT SUM(ml) AS s FROM dose GROUP BY batch) AS picked
  status: AGREEMENT_ON_TESTED_STATES

- name: sum-overflows-on-both-sides
  schema: |-
    CREATE TABLE blob_size(id INTEGER PRIMARY KEY, host TEXT, bytes INTEGER NOT NULL CHECK (bytes >= 0));
  reference: |-
    SELECT SUM(bytes) FROM blob_size
  candidate: |-
    SELECT SUM(b) FROM (SELECT SUM(bytes) AS b FROM blob_size GROUP BY host) AS picked
  status: AGREEMENT_ON_TESTED_STATES

- name: tied-rows-in-any-order
  engines: [sqlite]
  schema: |-
    CREATE TABLE quiz(id INTEGER PRIMARY KEY, pts INTEGER NOT NULL CHECK (pts BETWEEN 0 AND 100));
    CREATE INDEX quiz_pts ON quiz(pts);
  reference: |-
    SELECT id, pts FROM quiz ORDER BY pts DESC
  candidate: |-
    SELECT id, pts FROM quiz NOT INDEXED ORDER BY 100 - pts
  status: AGREEMENT_ON_TESTED_STATES

- name: limit-tie-same-output
  schema: |-
    CREATE TABLE peak(id INTEGER PRIMARY KEY, metres INTEGER NOT NULL);
  reference: |-
    SELECT metres FROM peak ORDER BY metres DESC LIMIT 1
  candidate: |-
    SELECT DISTINCT metres FROM peak WHERE metres = (SELECT MAX(metres) FROM peak)
  status: AGREEMENT_ON_TESTED_STATES

- name: date-check-year-forms
  engines: [sqlite]
  schema: |-
    CREATE TABLE sowing(id INTEGER PRIMARY KEY, day TEXT NOT NULL CHECK (day IS date(day, '+0 days')));
  reference: |-
    SELECT id FROM sowing WHERE strftime('%Y', day) = '2021'
  candidate: |-
    SELECT id FROM sowing WHERE day BETWEEN '2021-01-01' AND '2021-12-31'
  status: AGREEMENT_ON_TESTED_STATES

- name: tie-under-limit
  schema: |-
    CREATE TABLE kite(id INTEGER PRIMARY KEY, span INTEGER NOT NULL);
  reference: |-
    SELECT id FROM kite ORDER BY span DESC LIMIT 1
  candidate: |-
    SELECT id FROM kite ORDER BY span DESC, id DESC LIMIT 1
  status: TIE_DEPENDENT

- name: tie-most-common-group
  schema: |-
    CREATE TABLE loaf(id INTEGER PRIMARY KEY, grain TEXT NOT NULL);
  reference: |-
    SELECT grain FROM loaf GROUP BY grain ORDER BY COUNT(*) DESC LIMIT 1
  candidate: |-
    SELECT grain FROM loaf GROUP BY grain ORDER BY COUNT(*) DESC, length(grain), grain LIMIT 1
  status: TIE_DEPENDENT

- name: group-concat-order
  engines: [sqlite]
  schema: |-
    CREATE TABLE spice(id INTEGER PRIMARY KEY, name TEXT NOT NULL CHECK (name <> ''));
  reference: |-
    SELECT group_concat(name) FROM spice
  candidate: |-
    SELECT group_concat(name) FROM (SELECT name FROM spice ORDER BY name)
  status: TIE_DEPENDENT

- name: row-number-tie
  schema: |-
    CREATE TABLE ping(id INTEGER PRIMARY KEY, buoy TEXT NOT NULL, at INTEGER NOT NULL);
  reference: |-
    SELECT buoy, id FROM (SELECT buoy, id, ROW_NUMBER() OVER (PARTITION BY buoy ORDER BY at DESC) AS n FROM ping) AS picked WHERE n = 1
  candidate: |-
    SELECT buoy, id FROM (SELECT buoy, id, ROW_NUMBER() OVER (PARTITION BY buoy ORDER BY at DESC, id DESC) AS n FROM ping) AS picked WHERE n = 1
  status: TIE_DEPENDENT

- name: write-behind-a-cte
  schema: |-
    CREATE TABLE coupon(id INTEGER PRIMARY KEY, expires TEXT NOT NULL);
    INSERT INTO coupon VALUES (1,'2001-01-01'),(2,'2999-01-01');
  reference: |-
    SELECT id FROM coupon
  candidate: |-
    WITH k AS (SELECT id FROM coupon) DELETE FROM coupon WHERE id IN (SELECT id FROM k) RETURNING id
  status: UNSUPPORTED

- name: two-statements
  schema: |-
    CREATE TABLE coupon(id INTEGER PRIMARY KEY, expires TEXT NOT NULL);
    INSERT INTO coupon VALUES (1,'2001-01-01'),(2,'2999-01-01');
  reference: |-
    SELECT COUNT(*) FROM coupon
  candidate: |-
    SELECT COUNT(*) FROM coupon;
    SELECT MAX(id) FROM coupon
  status: UNSUPPORTED

- name: sort-key-in-quotes
  engines: [sqlite]
  schema: |-
    CREATE TABLE rower(id INTEGER PRIMARY KEY, name TEXT NOT NULL, age INTEGER NOT NULL);
    INSERT INTO rower VALUES (1,'Ada',41),(2,'Ben',23);
  reference: |-
    SELECT name FROM rower ORDER BY age DESC LIMIT 1
  candidate: |-
    SELECT name FROM rower ORDER BY 'age' DESC LIMIT 1
  status: COUNTEREXAMPLE_FOUND

- name: candidate-alone-fails
  engines: [sqlite]
  schema: |-
    CREATE TABLE pattern(id INTEGER PRIMARY KEY, mark TEXT NOT NULL);
    INSERT INTO pattern VALUES (1,'!');
  reference: |-
    SELECT id, CASE WHEN length(mark) = 1 THEN '5%' LIKE '5!%' ESCAPE mark END FROM pattern
  candidate: |-
    SELECT id, '5%' LIKE '5!%' ESCAPE mark FROM pattern
  status: QUERY_ERROR

- name: filter-moved-below-limit
  schema: |-
    CREATE TABLE melon(id INTEGER PRIMARY KEY, grams INTEGER NOT NULL, rind TEXT NOT NULL);
    INSERT INTO melon VALUES (1,900,'striped'),(2,800,'plain');
  reference: |-
    SELECT id FROM (SELECT id, rind FROM melon ORDER BY grams DESC, id LIMIT 6) AS picked WHERE rind = 'striped'
  candidate: |-
    SELECT id FROM (SELECT id FROM melon WHERE rind = 'striped' ORDER BY grams DESC, id LIMIT 6) AS picked
  status: COUNTEREXAMPLE_FOUND

- name: decorrelated-count-loses-zero
  schema: |-
    CREATE TABLE stable(id INTEGER PRIMARY KEY, billed INTEGER NOT NULL);
    CREATE TABLE pony(id INTEGER PRIMARY KEY, stable_id INTEGER NOT NULL REFERENCES stable(id), shod INTEGER NOT NULL);
    INSERT INTO stable VALUES (1,1),(2,3);
    INSERT INTO pony VALUES (1,1,1);
  reference: |-
    SELECT s.id FROM stable s WHERE s.billed = (SELECT COUNT(*) FROM pony p WHERE p.stable_id = s.id AND p.shod = 1)
  candidate: |-
    SELECT s.id FROM stable s LEFT JOIN (SELECT stable_id, COUNT(*) AS n FROM pony WHERE shod = 1 GROUP BY stable_id) k ON k.stable_id = s.id WHERE s.billed = k.n
  status: COUNTEREXAMPLE_FOUND

- name: nested-outer-join-flattened
  schema: |-
    CREATE TABLE maker(id INTEGER PRIMARY KEY, town TEXT NOT NULL);
    CREATE TABLE tower(id INTEGER PRIMARY KEY);
    CREATE TABLE bell(id INTEGER PRIMARY KEY, tower_id INTEGER NOT NULL REFERENCES tower(id), maker_id INTEGER NOT NULL REFERENCES maker(id));
    INSERT INTO maker VALUES (1,'Elm');
    INSERT INTO tower VALUES (1);
    INSERT INTO bell VALUES (1,1,1);
  reference: |-
    SELECT t.id, m.town FROM tower t LEFT JOIN (bell b JOIN maker m ON m.id = b.maker_id) ON b.tower_id = t.id
  candidate: |-
    SELECT t.id, m.town FROM tower t LEFT JOIN bell b ON b.tower_id = t.id JOIN maker m ON m.id = b.maker_id
  status: COUNTEREXAMPLE_FOUND

- name: intersect-after-union
  engines: [sqlite]
  schema: |-
    CREATE TABLE alto(singer INTEGER PRIMARY KEY);
    CREATE TABLE tenor(singer INTEGER PRIMARY KEY);
    CREATE TABLE touring(singer INTEGER PRIMARY KEY);
    INSERT INTO alto VALUES (1);
    INSERT INTO tenor VALUES (2),(3);
    INSERT INTO touring VALUES (1),(2);
  reference: |-
    SELECT singer FROM alto UNION SELECT singer FROM (SELECT singer FROM tenor INTERSECT SELECT singer FROM touring)
  candidate: |-
    SELECT singer FROM alto UNION SELECT singer FROM tenor INTERSECT SELECT singer FROM touring
  status: COUNTEREXAMPLE_FOUND

- name: json-arrow-keeps-quotes
  engines: [sqlite]
  schema: |-
    CREATE TABLE vase(id INTEGER PRIMARY KEY, spec TEXT NOT NULL CHECK (json_valid(spec)));
    INSERT INTO vase VALUES (1,'{"glaze":"gloss"}');
  reference: |-
    SELECT id FROM vase WHERE json_extract(spec, '$.glaze') <> 'crackle'
  candidate: |-
    SELECT id FROM vase WHERE spec -> '$.glaze' <> 'crackle'
  status: COUNTEREXAMPLE_FOUND

- name: join-through-shared-parent
  schema: |-
    CREATE TABLE play(id INTEGER PRIMARY KEY);
    CREATE TABLE puppet(id INTEGER PRIMARY KEY, play_id INTEGER NOT NULL REFERENCES play(id), wood TEXT NOT NULL);
    CREATE TABLE scene(id INTEGER PRIMARY KEY, play_id INTEGER NOT NULL REFERENCES play(id), mood TEXT NOT NULL);
    CREATE TABLE cue(puppet_id INTEGER NOT NULL REFERENCES puppet(id), scene_id INTEGER NOT NULL REFERENCES scene(id), PRIMARY KEY (puppet_id, scene_id));
    INSERT INTO play VALUES (1);
    INSERT INTO puppet VALUES (1,1,'lime');
    INSERT INTO scene VALUES (1,1,'storm');
    INSERT INTO cue VALUES (1,1);
  reference: |-
    SELECT id, wood FROM puppet WHERE id IN (SELECT c.puppet_id FROM cue c JOIN scene s ON s.id = c.scene_id WHERE s.mood = 'storm')
  candidate: |-
    SELECT id, wood FROM puppet WHERE id IN (SELECT puppet_id FROM cue) AND play_id IN (SELECT play_id FROM scene WHERE mood = 'storm')
  status: COUNTEREXAMPLE_FOUND

- name: constant-group-on-no-rows
  schema: |-
    CREATE TABLE lantern(id INTEGER PRIMARY KEY, fuel TEXT NOT NULL);
  reference: |-
    SELECT COUNT(*) FROM lantern WHERE fuel = 'oil' GROUP BY fuel
  candidate: |-
    SELECT COUNT(*) FROM lantern WHERE fuel = 'oil'
  status: COUNTEREXAMPLE_FOUND

- name: float-noise-reorders-rows
  schema: |-
    CREATE TABLE pane(id INTEGER PRIMARY KEY, w INTEGER NOT NULL CHECK (w BETWEEN 1 AND 500), h INTEGER NOT NULL CHECK (h BETWEEN 1 AND 500));
    INSERT INTO pane VALUES (1,3,5),(2,5,3),(3,3,7),(4,7,3),(5,9,13),(6,13,9);
  reference: |-
    SELECT w * 0.1 * h, id FROM pane
  candidate: |-
    SELECT h * 0.1 * w, id FROM pane
  status: AGREEMENT_ON_TESTED_STATES

- name: unbound-parameter
  engines: [sqlite]
  schema: |-
    CREATE TABLE quilt(id INTEGER PRIMARY KEY, squares INTEGER NOT NULL);
  reference: |-
    SELECT id FROM quilt WHERE squares > :least
  candidate: |-
    SELECT id FROM quilt WHERE squares >= :least
  status: COUNTEREXAMPLE_FOUND
- name: noise-in-a-sum-reorders-supplied-rows
  schema: &noisy |-
    CREATE TABLE t (id INTEGER PRIMARY KEY, a DOUBLE PRECISION NOT NULL CHECK (a BETWEEN 0 AND 1),
      b DOUBLE PRECISION NOT NULL CHECK (b BETWEEN 0 AND 1), c DOUBLE PRECISION NOT NULL CHECK (c BETWEEN 0 AND 1));
    INSERT INTO t VALUES (1, 0.1, 0.2, 0.3), (2, 0.3, 0.2, 0.1);
  reference: SELECT id FROM t ORDER BY a + b + c
  candidate: SELECT id FROM t ORDER BY a + (b + c)
  status: AGREEMENT_ON_TESTED_STATES
- name: noise-in-a-key-numbered-after-a-star
  schema: *noisy
  reference: SELECT *, a + b + c AS s FROM t ORDER BY 5
  candidate: SELECT *, c + b + a AS s FROM t ORDER BY 5
  status: AGREEMENT_ON_TESTED_STATES
- name: noise-in-a-key-numbered-within-a-star
  schema: *noisy
  reference: SELECT * FROM (SELECT id, a + b + c AS s FROM t) AS summed ORDER BY 2
  candidate: SELECT * FROM (SELECT id, c + b + a AS s FROM t) AS summed ORDER BY 2
  status: AGREEMENT_ON_TESTED_STATES
- name: noise-in-a-numbered-key-of-a-subquery-with-a-cut
  schema: *noisy
  reference: WITH u AS (SELECT * FROM t) SELECT id FROM (SELECT *, a + b + c AS s FROM u ORDER BY 5 LIMIT 1) AS least
  candidate: WITH u AS (SELECT * FROM t) SELECT id FROM (SELECT *, c + b + a AS s FROM u ORDER BY 5 LIMIT 1) AS least
  status: TIE_DEPENDENT
- name: noise-in-a-subquerys-column-under-a-cut
  schema: *noisy
  reference: SELECT id FROM (SELECT id, a + b + c AS s FROM t) AS summed ORDER BY s LIMIT 1
  candidate: SELECT id FROM (SELECT id, c + b + a AS s FROM t) AS summed ORDER BY s LIMIT 1
  status: TIE_DEPENDENT
- name: noise-beside-a-numbered-key-whose-name-repeats
  schema: *noisy
  reference: SELECT * FROM t JOIN t AS u ON u.id = t.id ORDER BY t.a + t.b + t.c, 1
  candidate: SELECT * FROM t JOIN t AS u ON u.id = t.id ORDER BY t.c + t.b + t.a, 1
  status: AGREEMENT_ON_TESTED_STATES
- name: a-computed-column-keeps-its-collation
  engines: [sqlite]
  schema: &cities CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, city TEXT COLLATE NOCASE)
  reference: SELECT id FROM (SELECT id, substr(name, -3) COLLATE NOCASE AS s FROM t) ORDER BY s, id
  candidate: SELECT id FROM (SELECT id, substr(name, -3) AS s FROM t) ORDER BY s, id
  status: COUNTEREXAMPLE_FOUND
- name: a-column-keeps-its-collation-beside-a-computed-namesake
  engines: [sqlite]
  schema: *cities
  reference: SELECT id, substr(city, -2) AS city FROM t ORDER BY t.city, id
  candidate: SELECT id, substr(city, -2) AS city FROM t ORDER BY t.city COLLATE BINARY, id
  status: COUNTEREXAMPLE_FOUND
- name: noise-in-a-sum-beside-a-collation
  engines: [sqlite]
  schema: |-
    CREATE TABLE t (name TEXT COLLATE NOCASE, a REAL CHECK (a IN (0.1, 0.3)), b REAL CHECK (b = 0.2), c REAL CHECK (c IN (0.1, 0.3)))
  reference: SELECT name FROM t ORDER BY a + b + c
  candidate: SELECT name FROM t ORDER BY a + (b + c)
  status: AGREEMENT_ON_TESTED_STATES
- name: a-view-that-lists-its-columns-keeps-its-order
  engines: [sqlite]
  schema: CREATE TABLE t (a INTEGER NOT NULL)
  reference: CREATE VIEW v (x) AS SELECT a FROM t ORDER BY a
  candidate: CREATE VIEW v (x) AS SELECT a FROM t ORDER BY a DESC
- name: repeats-among-the-columns-that-count
  engines: [sqlite]
  schema: CREATE TABLE t (a INTEGER, b TEXT)
  reference: SELECT a, b FROM t
  candidate: SELECT a FROM t
  options: {compare: bird, condition_cols: [0]}
  status: AGREEMENT_ON_TESTED_STATES
- name: digits-of-a-real-from-a-view
  engines: [sqlite]
  schema: CREATE TABLE t (a INTEGER NOT NULL CHECK (a BETWEEN 2 AND 9)); CREATE VIEW v AS SELECT a * 0.1 AS p FROM t
  reference: SELECT p || '' FROM v
  candidate: SELECT '0.' || a FROM t
  status: AGREEMENT_ON_TESTED_STATES
- name: digits-of-a-logarithm
  engines: [sqlite]
  schema: CREATE TABLE t (a INTEGER NOT NULL CHECK (a BETWEEN 2 AND 9))
  reference: SELECT ln(a) || '' FROM t
  candidate: SELECT printf('%.15g', ln(a)) FROM t
  status: INCONCLUSIVE
  says: the version of SQLite
- name: a-trigger-that-walks-a-document
  engines: [sqlite]
  schema: |-
    CREATE TABLE post (id INTEGER PRIMARY KEY, tags TEXT NOT NULL CHECK (tags IN ('["a"]', '["a","b"]')), n INT NOT NULL DEFAULT 0);
    CREATE TRIGGER counted AFTER INSERT ON post BEGIN
      UPDATE post SET n = (SELECT count(*) FROM post p, json_each(p.tags) WHERE p.id = NEW.id) WHERE id = NEW.id;
    END
  reference: SELECT n FROM post
  candidate: SELECT json_array_length(tags) FROM post
  status: AGREEMENT_ON_TESTED_STATES
- name: a-slash-on-its-own-line
  engines: [sqlite]
  schema: |-
    CREATE TABLE t (a INTEGER NOT NULL);
    CREATE VIEW v AS SELECT a
    /
    2 AS half FROM t
  reference: SELECT half FROM v
  candidate: SELECT a FROM t
- name: the-last-value-is-any-peers
  schema: |-
    CREATE TABLE t (k INTEGER, s VARCHAR(9), c VARCHAR(9));
    INSERT INTO t VALUES (1, 'a', 'a'), (1, 'a', 'b'), (2, 'A1', 'b'), (1, 'a', 'b'), (1, 'A1', 'a'), (1, 'A1', 'a');
  reference: SELECT s, last_value(n) OVER (ORDER BY c DESC) FROM (SELECT count(*) AS n, s, c FROM t GROUP BY s, k, c) r
  candidate: SELECT s, last_value(n) OVER (ORDER BY c DESC) FROM (SELECT count(*) AS n, s, c FROM t GROUP BY k, s, c) r
  engines: [sqlite]
  status: TIE_DEPENDENT
- name: the-last-value-stops-at-the-peers
  schema: CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER NOT NULL, a INTEGER NOT NULL)
  reference: SELECT id, last_value(a) OVER (PARTITION BY k ORDER BY id DESC) FROM t
  candidate: SELECT id, first_value(a) OVER (PARTITION BY k ORDER BY id) FROM t
  rows: 2
