# Pipes as people write them, on pipe_schema.sql, with their rows in order or the error that they must get.
# Model-labelled.

- pipe: "FROM rider |> SET age = age + 1 |> DROP pace, team_id |> RENAME name AS who |> ORDER BY id |> LIMIT 1 |> SELECT *, rider.age"
  rows: [[1, Ada, 32, 31]]
- pipe: "FROM one |> AGGREGATE ANY_VALUE(IFNULL(a, 0)), ANY_VALUE(5)"
  rows: [[null, null]]
- pipe: "FROM team |> AGGREGATE ANY_VALUE(5)"
  rows: [[5]]
- pipe: "FROM team |> EXTEND COLLATE('BERN', 'binary') AS shouted |> WHERE city = shouted |> AGGREGATE COUNT(*)"
  rows: [[2]]
- pipe: "FROM team |> EXTEND COLLATE('BERN', 'binary') AS shouted |> AS q |> WHERE city = shouted |> AGGREGATE COUNT(*)"
  rows: [[2]]
- pipe: "(SELECT 1 AS a UNION ALL SELECT 2) AS t |> WHERE t.a = 2"
  rows: [[2]]
- pipe: "SELECT 1 AS a, 2 AS b |> UNION ALL BY NAME (SELECT 4 AS B, 3 AS a)"
  rows: [[1, 2], [3, 4]]
- pipe: "SELECT 1 AS a, 2 AS b |> FULL OUTER UNION ALL BY NAME (SELECT 3 AS c, 4 AS a)"
  rows: [[1, 2, null], [4, null, 3]]
- pipe: "SELECT 1 AS a, 2 AS b LEFT UNION ALL CORRESPONDING BY (b) SELECT 3 AS c, 4 AS b |> ORDER BY b"
  rows: [[2], [4]]
- pipe: "SELECT 1 AS a, 2 AS b |> INNER EXCEPT DISTINCT BY NAME (SELECT 1 AS a, 3 AS b), (SELECT 5 AS a)"
  rows: []
- pipe: "SELECT 1 AS n |> RECURSIVE UNION ALL (|> WHERE n < 3 |> SET n = n + 1) |> AGGREGATE SUM(n)"
  rows: [[6]]
- pipe: "FROM rider |> WHERE id = 3 |> SELECT id |> RECURSIVE UNION DISTINCT (FROM rider AS r |> JOIN up USING (id) |> SELECT r.team_id) AS up |> ORDER BY id"
  rows: [[1], [2], [3]]
- pipe: "FROM team |> IF NOT TRUE THEN (|> SELECT nothing) ELSEIF TRUE THEN (|> AGGREGATE COUNT(*)) ELSE ()"
  rows: [[3]]
- pipe: "FROM rider |> SELECT team_id, age, id |> PIVOT(SUM(id) AS s FOR age IN (20, NULL)) AS p |> ORDER BY team_id |> SELECT team_id, s__20, p.s_NULL"
  rows: [[null, null, 4], [1, 2, null], [2, 3, null]]
- pipe: "FROM rider |> WHERE id > 2 |> SELECT name, age, team_id |> UNPIVOT(v FOR what IN (age, team_id AS 'team')) |> ORDER BY v"
  rows: [[Cem, 2, team], [Cem, 20, age]]
- pipe: "FROM UNNEST(ARRAY<INT64>[5, 7]) AS n WITH OFFSET |> WHERE n IN UNNEST([7]) |> SELECT n, offset"
  rows: [[7, 1]]
- pipe: "FROM rider |> SELECT * EXCEPT (team_id, pace) REPLACE (UPPER(name) AS name) |> WHERE id = 2"
  rows: [[2, BEN, 20]]
- pipe: "FROM rider |> SELECT age, name |> DISTINCT |> SELECT age |> ORDER BY 1 DESC"
  rows: [[31], [20], [20], [null]]
- pipe: "FROM rider |> SELECT DISTINCT age |> AGGREGATE COUNT(*)"
  rows: [[3]]
- pipe: "FROM rider |> ORDER BY id |> LIMIT 2 |> WHERE age = 20 |> SELECT name"
  rows: [[ben]]
- pipe: "FROM rider |> ORDER BY id DESC |> LIMIT 3 |> LIMIT 5 OFFSET 1 |> SELECT name"
  rows: [[Cem], [ben]]
- pipe: "FROM rider |> ORDER BY id |> LIMIT 2 |> EXTEND COUNT(*) OVER () AS n |> SELECT DISTINCT n"
  rows: [[2]]
- pipe: "FROM rider |> EXTEND COUNT(*) OVER w AS n WINDOW w AS () |> WHERE id = 1 |> SELECT n"
  rows: [[4]]
- pipe: "FROM rider |> WHERE RANK() OVER (ORDER BY age DESC) = 2 |> SELECT name |> ORDER BY name"
  rows: [[Cem], [ben]]
- pipe: "FROM rider |> WHERE age > 30 |> EXTEND 1 AS seen |> RIGHT JOIN team ON team_id = team.id |> ORDER BY team.id |> SELECT seen"
  rows: [[1], [null], [null]]
- pipe: "FROM team |> SELECT city, id |> FULL JOIN (FROM rider |> SELECT id + 2 AS id) USING (id) |> WHERE id IN (1, 6) |> ORDER BY id"
  rows: [[1, Bern], [6, null]]
- pipe: "FROM rider |> AGGREGATE COUNT(*) AS n DESC GROUP BY team_id |> LIMIT 1"
  rows: [[1, 2]]
- pipe: "FROM rider |> AGGREGATE COUNTIF(age = 20), GROUP AND ORDER BY team_id DESC"
  rows: [[2, 1], [1, 1], [null, 0]]
- pipe: "FROM rider |> AGGREGATE COUNT(*) AS n |> SELECT 'one row'"
  rows: [[one row]]
- pipe: "FROM rider |> EXTEND 2 AS two |> AGGREGATE COUNT(*) GROUP BY two |> ORDER BY two"
  rows: [[2, 4]]
- pipe: "FROM rider |> AGGREGATE ANY_VALUE(name HAVING MIN pace) AS who GROUP BY team_id > 0 AS k |> WHERE k |> SELECT who"
  rows: [[Ada]]
- pipe: "FROM rider |> AGGREGATE ANY_VALUE(name HAVING MAX pace)"
  rows: [[ben]]
- pipe: "FROM rider |> AGGREGATE COUNT(*) AS n GROUP BY team_id |> WHERE EXISTS (FROM team |> WHERE id = n + 1 AND id > 2) |> SELECT team_id"
  rows: [[1]]
- pipe: "FROM rider |> SELECT age |> EXCEPT ALL (SELECT 20), (SELECT 31) |> ORDER BY age"
  rows: [[null], [20]]
- pipe: "FROM rider |> SELECT age |> INTERSECT ALL (SELECT 20 UNION ALL SELECT 20 UNION ALL SELECT 20)"
  rows: [[20], [20]]
- pipe: "WITH rider AS (FROM rider |> WHERE id = 1) FROM rider |> WITH rider AS (SELECT 9 AS n) |> CROSS JOIN rider AS r |> SELECT name, n"
  rows: [[Ada, 9]]
- pipe: "WITH RECURSIVE n AS ((SELECT 1 AS i) UNION ALL (FROM n |> WHERE i < 3 |> SELECT i + 1)) FROM n |> AGGREGATE SUM(i)"
  rows: [[6]]
- pipe: "SELECT team_id AS k, COUNT(*) AS n FROM rider GROUP BY k HAVING n > 1 |> WHERE k IN (SELECT id FROM team)"
  rows: [[1, 2]]
- pipe: |
    FROM `odd one`  # a comment with a ' in it
    |> WHERE `a\`b` = "it's" AND `hash` = r'a\b' AND TRUE
    |> SELECT 'it\'s\x21', """two "words\"""", 2 * 3 || '', 1 | 2 & 4, MOD(`true`, 3);
  rows: [["it's!", 'two "words"', "6", 1, 2]]
- pipe: "SELECT SAFE_DIVIDE(1, 2), DIV(7, 2), STARTS_WITH('abc', 'ab'), ENDS_WITH('abc', 'b'), CONCAT('a', 1), EXTRACT(MONTH FROM DATE '2024-02-29')"
  rows: [[0.5, 3, 1, 0, a1, 2]]

- { pipe: "FROM rider AS r |> SELECT name |> WHERE r.id > 1", error: "operator 3 (|> WHERE r.id > 1): there is no table r" }
- { pipe: "FROM rider |> EXTEND NO_SUCH(age) AS x |> SELECT name", error: "operator 2 (|> EXTEND NO_SUCH(age) AS x): no such function" }
- { pipe: "FROM rider |> JOIN team ON team_id = team.id |> SELECT id", error: id is ambiguous }
- { pipe: "FROM rider |> JOIN rider ON TRUE", error: used twice }
- { pipe: "FROM team |> SELECT team", error: team.team }
- { pipe: "FROM rider |> AGGREGATE name GROUP BY age", error: ANY_VALUE(name) }
- { pipe: "FROM rider |> SELECT MAX(age)", error: only in AGGREGATE }
- { pipe: "FROM rider |> AGGREGATE ANY_VALUE(name HAVING MAX age), MIN(age)", error: another MIN or MAX }
- { pipe: "FROM rider |> SELECT (FROM team |> EXTEND age AS a |> AGGREGATE MAX(a))", error: an outer query's columns }
- { pipe: "FROM rider |> WHERE id IN (FROM team)", error: "one column, not 3" }
- { pipe: "FROM rider |> UNION ALL (FROM team)", error: 5 and 3 columns }
- { pipe: "FROM rider |> SELECT id |> UNION (FROM one)", error: ALL or DISTINCT }
- { pipe: "FROM rider |> JOIN team", error: CROSS JOIN }
- { pipe: "FROM rider |> LIMIT 1, 2", error: OFFSET }
- { pipe: "FROM rider |> WHERE age % 2 = 0", error: "MOD(a, b)" }
- { pipe: "FROM rider |> WHERE name = 'it''s'", error: backslash }
- { pipe: "FROM rider |> WHERE age IS NOT 2", error: DISTINCT FROM }
- { pipe: "FROM rider |> SELECT CAST(age AS REAL)", error: FLOAT64 }
- { pipe: "FROM rider |> SELECT SAFE_CAST(name AS INT64)", error: SAFE_CAST }
- { pipe: "FROM rider |> SELECT LAG(age IGNORE NULLS) OVER (ORDER BY id)", error: IGNORE NULLS }
- { pipe: "FROM rider |> WHERE id IN UNNEST(name)", error: an array }
- { pipe: "FROM rider |> UNION ALL BY NAME (FROM team)", error: cannot pair the column name }
- { pipe: "FROM one |> INNER UNION ALL BY NAME (FROM team)", error: share no column }
- { pipe: "FROM one |> LEFT UNION ALL (FROM one)", error: needs BY NAME }
- { pipe: "FROM one |> RECURSIVE UNION ALL (SELECT 1) AS again", error: must read again }
- { pipe: "FROM one |> IF a > 1 THEN ()", error: not TRUE or FALSE }
- { pipe: "FROM one |> DESCRIBE", error: the operator DESCRIBE cannot }
- { pipe: "FROM one |> TEE (|> LIMIT 1)", error: the operator TEE cannot }
- { pipe: "FROM rider |> TABLESAMPLE SYSTEM (1 PERCENT)", error: TABLESAMPLE }
- { pipe: "FROM rider |> HAVING id > 1", error: filters with WHERE }
- { pipe: "FROM rider |>", error: the query ends }
- { pipe: "FROM rider; FROM team", error: more than one statement }
- { pipe: "SELECT name FROM rider", error: standard SQL }
- { pipe: "-- nothing", error: empty }
- { pipe: "FROM one |> SELECT SUM(a) OVER (ORDER BY a ROWS (FROM one |> SELECT 1) PRECEDING)", error: may not stand in a window's frame }
- { pipe: "FROM one |> SELECT RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, RIGHT(a, 1))))))))))))))))))))))))", error: of this size }
