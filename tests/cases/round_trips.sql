-- Each of these goes to a pipe and back, and the search must find no firm difference.

-- Joins.
SELECT * FROM rider, team WHERE team_id = team.id;
SELECT * FROM rider NATURAL JOIN team;
SELECT * FROM rider LEFT JOIN team USING (id);
SELECT *, id, team.id FROM rider RIGHT JOIN team USING (id);
SELECT *, id FROM rider FULL JOIN team USING (id) JOIN senior USING (id);
SELECT r.*, t.city FROM rider r LEFT JOIN team t;
SELECT t.team, s.name FROM team t LEFT JOIN (rider r JOIN senior s ON s.id = r.id) ON r.team_id = t.id;
SELECT name FROM (rider JOIN team ON team_id = team.id) CROSS JOIN one ON a = age;
SELECT r.name FROM rider r JOIN team t ON t.id = a AND t.id = r.team_id JOIN one;
SELECT count(*) FROM rider, rider;
SELECT age AS years FROM rider JOIN team ON team.id = years;
SELECT j.value FROM "odd one", json_each(tags) j WHERE j.value > 1;

-- Names.
SELECT team FROM team WHERE team.team > 'A' ORDER BY team;
SELECT "order", "a`b", größe, true, false, hash FROM "odd one" WHERE hash = 'a\b' OR "a`b" = "it's
too";
SELECT rowid, name FROM rider WHERE oid > 1 ORDER BY _rowid_ DESC LIMIT 2;
SELECT "count(*)", "max(id)" FROM (SELECT count(*), max(id) FROM rider);
SELECT * FROM (SELECT r.id, t.id, r.id + 1, 2 FROM rider r JOIN team t ON t.id = r.team_id);
SELECT age + 1 AS age FROM rider WHERE age > 20 GROUP BY age ORDER BY age;
SELECT -age AS age, id FROM rider ORDER BY age + 0, age, 2;
SELECT age * 2 AS twice FROM rider WHERE twice > 50 AND EXISTS (SELECT 1 FROM team WHERE id < twice);
SELECT t.name FROM rider t WHERE EXISTS (SELECT 1 FROM team t WHERE t.id = t.team_id);
SELECT name FROM rider WHERE age > (SELECT avg(age) FROM rider);
SELECT r.id, t.id FROM rider r JOIN team t ON t.id = r.team_id ORDER BY t.id, r.id;
SELECT r.id, t.id FROM rider r JOIN team t ON t.id = r.team_id UNION SELECT 1, 2 ORDER BY 2 DESC, 1;

-- Grouping.
SELECT name, max(age) FROM rider;
SELECT name FROM rider GROUP BY team_id ORDER BY min(pace) LIMIT 1;
SELECT name FROM (SELECT name, max(age) FROM rider GROUP BY team_id);
SELECT name, min(age), max(pace) FROM rider;
SELECT count(*) FROM rider HAVING max(age) > 30;
SELECT 1 FROM (SELECT count(*) FROM rider);
SELECT count(*), 'x' AS tag, 7 AS seven FROM rider GROUP BY tag, seven ORDER BY seven;
SELECT age / 10, count(*) FROM rider GROUP BY 1 HAVING age / 10 > 1;
SELECT r.id, t.id, count(*) FROM rider r JOIN team t ON t.id = r.team_id GROUP BY r.id, t.id;
SELECT team_id, (SELECT city FROM team WHERE id = team_id), (SELECT count(*) FROM rider x WHERE x.age < rider.age) FROM rider GROUP BY team_id;
SELECT age FROM rider o GROUP BY age HAVING count(*) > (SELECT count(*) FROM rider WHERE age < o.age);
SELECT count(*) FILTER (WHERE age > 20), sum(DISTINCT age) FILTER (WHERE pace < 5), total(age) FROM rider;
SELECT group_concat(name, '; ' ORDER BY id DESC), group_concat(DISTINCT age) FROM rider;
SELECT group_concat(name) FROM (SELECT name FROM rider ORDER BY id DESC);
SELECT city, count(*) FROM team GROUP BY city COLLATE BINARY;
SELECT count(*);
SELECT DISTINCT count(*) FROM rider GROUP BY team_id ORDER BY 1;
SELECT DISTINCT age FROM rider ORDER BY name LIMIT 2;
SELECT DISTINCT age, 1 FROM rider ORDER BY -age;
SELECT DISTINCT * FROM rider ORDER BY pace * 2, id;

-- Windows.
SELECT name, rank() OVER (ORDER BY age) FROM rider ORDER BY id LIMIT 2;
SELECT name FROM rider ORDER BY sum(age) OVER (PARTITION BY team_id), id;
SELECT team_id, sum(count(*)) OVER w, rank() OVER (v ORDER BY max(age)) FROM rider GROUP BY team_id WINDOW v AS (PARTITION BY team_id > 1), w AS (v ORDER BY team_id);
SELECT id, avg(age) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING), lag(age, 2, 0) OVER (ORDER BY id) FROM rider;
SELECT * FROM (SELECT *, dense_rank() OVER (PARTITION BY team_id ORDER BY age DESC NULLS FIRST) AS place FROM rider) WHERE place = 1;
SELECT DISTINCT count(*) OVER (PARTITION BY team_id) FROM rider;

-- Set operations and CTEs.
SELECT id FROM rider UNION SELECT id FROM team INTERSECT SELECT age FROM rider EXCEPT SELECT 3;
SELECT name FROM rider UNION ALL SELECT team FROM team UNION ALL SELECT 'x' ORDER BY team COLLATE NOCASE DESC LIMIT 3 OFFSET 1;
SELECT age + 1 FROM rider UNION SELECT id FROM team ORDER BY age + 1;
SELECT * FROM (SELECT id FROM rider ORDER BY id LIMIT 1) UNION SELECT * FROM (SELECT id FROM team ORDER BY id DESC LIMIT 1);
VALUES (1, 'a'), (2, 'b') UNION VALUES (2, 'b'), (3, NULL);
SELECT column2 FROM (VALUES (1, 2), (3, 4)) WHERE column1 IN (SELECT id FROM team);
WITH late AS (SELECT * FROM early), early (n, m) AS (SELECT id, id FROM rider) SELECT m FROM late, early USING (n, m);
WITH team AS (SELECT age AS id FROM rider) SELECT id FROM team WHERE id IN team;
WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 4) SELECT i, name FROM n LEFT JOIN rider ON id = i;
WITH RECURSIVE up AS (SELECT id, 0 AS depth FROM rider WHERE age > 30 UNION SELECT team_id, depth + 1 FROM rider JOIN up USING (id) WHERE depth < 3) SELECT * FROM up;
SELECT * FROM (WITH team AS (SELECT 1 AS id) SELECT * FROM team) JOIN team USING (id);
SELECT name FROM rider WHERE EXISTS (WITH own AS (SELECT * FROM team WHERE id = team_id) SELECT 1 FROM own);

-- Subqueries and limits.
SELECT name FROM rider WHERE (team_id, age) IN (SELECT team_id, max(age) FROM rider GROUP BY team_id);
SELECT name FROM rider WHERE (id, age) > (SELECT 1, 20) AND id NOT IN (SELECT * FROM one);
SELECT name FROM (SELECT * FROM rider ORDER BY id LIMIT 2) WHERE age > 20;
SELECT name, (SELECT abs(t.id - r.age) AS gap FROM team t ORDER BY gap LIMIT 1) FROM rider r;
SELECT name FROM rider r WHERE EXISTS (SELECT DISTINCT city FROM team WHERE id >= r.id LIMIT 1 OFFSET 1);
SELECT name FROM rider r WHERE EXISTS (SELECT max(id) FROM team WHERE 0) AND EXISTS (SELECT 1);
SELECT id FROM rider ORDER BY id LIMIT 1, 2;
SELECT id FROM rider ORDER BY id LIMIT -1 OFFSET 1;
SELECT id FROM rider ORDER BY id LIMIT (SELECT count(*) FROM team);
SELECT (SELECT count(*) FROM rider) - (SELECT count(*) FROM team) WHERE 1;

-- Expressions.
SELECT age % 3, mod(pace, 2), age / 3, -age || name, age * id || 2, age + 1 || 'x', 1 << id + 1 | 4 & age, ~id, - -1, 0x10 FROM rider;
SELECT age = 20 = 1, age < 30 IS NOT NULL, age IS id, age IS NOT 20, age IS TRUE, age ISNULL, age == NULL, NOT age BETWEEN 1 AND 25 FROM rider;
SELECT name LIKE 'a%', name NOT GLOB '[A-C]*', name LIKE 'x!%' ESCAPE '!', id IN (), id NOT IN (1, NULL) FROM rider;
SELECT iif(age > 20, 1, 0), iif(age > 20, 1), max(age, id), min(age, id, 3), CASE age WHEN 20 THEN 'a' END FROM rider;
SELECT CAST(pace AS INT), CAST(age AS VARCHAR(3)), CAST(name AS DATE), CAST(age AS FLOAT) / 3, CAST(name AS BLOB), x'00ff' FROM rider;
SELECT tags -> 0, tags ->> '$[1]' * 2, date('now'), CURRENT_DATE, strftime('%Y', hash) FROM "odd one" WHERE json_valid(tags);
SELECT id FROM team WHERE team = 'alp' COLLATE NOCASE OR city = 'BERN' ORDER BY team COLLATE NOCASE, id;
SELECT city FROM team FULL JOIN team AS other USING (city) WHERE city = 'BERN';
WITH rider AS (SELECT id FROM main.rider WHERE age > 30) SELECT rider.id, whole.name FROM rider, main.rider AS whole;
SELECT "id:1" FROM (SELECT rider.id, team.id FROM rider, team);
SELECT name FROM rider ORDER BY id LIMIT '2' OFFSET 1.0;
SELECT name FROM rider ORDER BY id LIMIT 1 - 2;
SELECT team.* FROM rider JOIN team ON team.id = 3 - rider.team_id ORDER BY id, team LIMIT 1;
SELECT *, -id AS id FROM team ORDER BY id LIMIT 1;
SELECT typeof(-9223372036854775808), -(9223372036854775808) + 1;
SELECT age, count(*) FROM rider GROUP BY - -1 ORDER BY -(-1) DESC;
SELECT rowid FROM keyed, one;
SELECT count(*) FROM team GROUP BY city, upper(city) COLLATE BINARY HAVING city = upper(city) COLLATE BINARY;
SELECT id FROM (SELECT id, city, upper(city) COLLATE BINARY AS shouted FROM team) WHERE city = shouted;
SELECT city FROM team GROUP BY city HAVING max(team) FILTER (WHERE city = 'bern' COLLATE NOCASE) = 'DUNE';
SELECT count(DISTINCT team COLLATE NOCASE) FROM team GROUP BY city, team COLLATE NOCASE HAVING max(upper(city)) = city;
