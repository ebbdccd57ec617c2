CREATE TABLE team (id INTEGER PRIMARY KEY, team TEXT, city TEXT COLLATE NOCASE);
CREATE TABLE rider (id INTEGER PRIMARY KEY, name TEXT, team_id INTEGER REFERENCES team, age INTEGER, pace REAL);
CREATE TABLE "odd one" ("order" INTEGER, "a`b" TEXT, größe INTEGER, "true" INTEGER, hash TEXT, tags TEXT);
CREATE TABLE one (a INTEGER);
CREATE TABLE keyed (k TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE VIEW senior AS SELECT id, name, age FROM rider WHERE age > 30;
INSERT INTO team VALUES (1, 'Alp', 'Bern'), (2, 'Dune', 'bern'), (3, 'Fjord', NULL);
INSERT INTO rider VALUES (1, 'Ada', 1, 31, 4.5), (2, 'ben', 1, 20, 5), (3, 'Cem', 2, 20, NULL), (4, 'Dov', NULL, NULL, 3);
INSERT INTO "odd one" VALUES (1, 'it''s', 2, 5, 'a\b', '[1, 2, 2]');
