//! Pairs of writes, and how they compare: as a finding of some realism, a tie, an agreement, or another status.

pub type Pair = (&'static str, &'static str, &'static str);

pub const EVERYWHERE: [Pair; 22] = [
    ("INSERT INTO quick (n) VALUES (1), (2)", "INSERT INTO quick (n) VALUES (2), (1)", "agree"),
    ("UPDATE stock SET note = :t", "UPDATE stock SET note = substr(:t, 1, 10)", "ordinary"),
    (
        "INSERT INTO visit (id, n, state, score, seen) VALUES (?, ?, ?, ?, ?)",
        "INSERT INTO visit (id, n, state, score, seen) VALUES (?, abs(?), ?, ?, ?)",
        "ordinary",
    ),
    ("DELETE FROM task WHERE done = 1", "DELETE FROM task", "ordinary"),
    (
        "DELETE FROM task WHERE list_id IN (SELECT id FROM list WHERE owner = :who)",
        "DELETE FROM task WHERE EXISTS (SELECT 1 FROM list l WHERE l.id = task.list_id AND l.owner = :who)",
        "agree",
    ),
    (
        "UPDATE task SET due = due + 1 WHERE due > :d",
        "UPDATE task SET due = due + 1 WHERE due >= :d",
        "ordinary",
    ),
    ("UPDATE task SET done = 1 WHERE id = ?", "UPDATE task SET done = 1 WHERE id = ? AND done = 0", "agree"),
    ("UPDATE purse SET cents = 5", "UPDATE purse SET cents = 5 WHERE cents <> 5", "ordinary"),
    (
        "INSERT INTO task (list_id, title) VALUES (42, 'x')",
        "INSERT INTO task (list_id, title, done) VALUES (42, 'x', 1)",
        "ordinary",
    ),
    (
        "INSERT INTO task (list_id, title) VALUES (:l, :t)",
        "INSERT INTO task (title, list_id, done) VALUES (:t, :l, 0)",
        "agree",
    ),
    (
        "INSERT INTO visit (n) VALUES (1), (2)",
        "INSERT INTO visit (n, seen) VALUES (2, CURRENT_TIMESTAMP), (1, CURRENT_TIMESTAMP)",
        "agree",
    ),
    (
        "INSERT INTO visit (n, state, score) VALUES (:n, :s, :c)",
        "INSERT INTO visit (n, state, score) VALUES (:n + 1, :s, :c)",
        "ordinary",
    ),
    (
        "INSERT INTO visit (n) SELECT n FROM stock ORDER BY sku",
        "INSERT INTO visit (n) SELECT n FROM stock ORDER BY sku DESC",
        "agree",
    ),
    (
        "INSERT INTO visit (n) SELECT n FROM stock",
        "INSERT INTO visit (n) SELECT DISTINCT n FROM stock",
        "ordinary",
    ),
    (
        "INSERT INTO list (id, owner) VALUES (7, 'a')",
        "INSERT INTO list (id, owner) VALUES (8, 'a')",
        "ordinary",
    ),
    (
        "DELETE FROM list WHERE owner = :o",
        "DELETE FROM task WHERE list_id IN (SELECT id FROM list WHERE owner = :o)",
        "ordinary",
    ),
    (
        "UPDATE task SET due = (SELECT n FROM stock LIMIT 1)",
        "UPDATE task SET due = (SELECT max(n) FROM stock)",
        "tie",
    ),
    ("UPDATE task SET done = 1", "UPDATE task SET done = done + 1", "QUERY_ERROR"),
    ("DELETE FROM task", "DELETE FROM task WHERE dne = 1", "QUERY_ERROR"),
    ("DELETE FROM task", "DELET FROM task", "QUERY_ERROR"),
    ("DELETE FROM task", "SELECT 1", "UNSUPPORTED"),
    ("DELETE FROM task", "DELETE FROM task; DELETE FROM list", "UNSUPPORTED"),
];

/// In the spelling that SQLite and PostgreSQL share.
pub const STANDARD: [Pair; 8] = [
    (
        "UPDATE task SET due = (SELECT n FROM stock WHERE sku = task.title)",
        "UPDATE task SET due = stock.n FROM stock WHERE sku = task.title",
        "ordinary",
    ),
    (
        "UPDATE task SET done = 1 WHERE list_id = $1 RETURNING id",
        "UPDATE task SET done = 1 WHERE list_id = $1 AND done = 0 RETURNING id",
        "ordinary",
    ),
    (
        "INSERT INTO stock (sku, n) VALUES ($1, $2) ON CONFLICT (sku) DO UPDATE SET n = stock.n + excluded.n",
        "INSERT INTO stock (sku, n) VALUES ($1, $2) ON CONFLICT (sku) DO UPDATE SET n = excluded.n",
        "ordinary",
    ),
    (
        "UPDATE list SET owner = t.title FROM task t WHERE t.list_id = list.id",
        "UPDATE list SET owner = (SELECT max(title) FROM task t WHERE t.list_id = list.id) WHERE id IN (SELECT list_id FROM task)",
        "tie",
    ),
    (
        "INSERT INTO stock (sku, n) SELECT title, id FROM task WHERE true ON CONFLICT DO NOTHING",
        "INSERT INTO stock (sku, n) SELECT title, max(id) FROM task GROUP BY title ON CONFLICT DO NOTHING",
        "tie",
    ),
    ("DELETE FROM task", "DELETE FROM task WHERE random() < 2", "UNSUPPORTED"),
    ("INSERT INTO visit (n) VALUES (1) RETURNING *", "INSERT INTO visit (n) SELECT 1 RETURNING *", "agree"),
    (
        "INSERT INTO list (owner) VALUES (:o) ON CONFLICT DO NOTHING RETURNING id",
        "INSERT INTO list (owner) SELECT :o WHERE NOT EXISTS (SELECT 1 FROM list WHERE owner = :o) RETURNING id",
        "agree",
    ),
];

pub const SQLITE: [Pair; 6] = [
    ("UPDATE quick SET n = min(:n, 100)", "UPDATE quick SET n = :n", "ordinary"),
    ("UPDATE quick SET rowid = rowid + 100", "UPDATE quick SET rowid = rowid + 200", "ordinary"),
    (
        "UPDATE task SET due = l.id FROM list l WHERE l.id = list_id RETURNING id",
        "UPDATE task SET due = list_id RETURNING id",
        "agree",
    ),
    ("DELETE FROM 'task'", "DELETE FROM task", "UNSUPPORTED"),
    (
        "INSERT INTO stock(sku, n) VALUES (:sku, :n) ON CONFLICT (sku) DO UPDATE SET n = excluded.n",
        "INSERT OR REPLACE INTO stock(sku, n) VALUES (:sku, :n)",
        "ordinary",
    ),
    (
        "INSERT INTO list VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET owner = excluded.owner",
        "REPLACE INTO list VALUES (?, ?)",
        "ordinary",
    ),
];

pub const POSTGRES: [Pair; 8] = [
    (
        "INSERT INTO list (owner) VALUES ('a'), ('b')",
        "INSERT INTO list VALUES (nextval('list_id_seq'), 'b'), (nextval('list_id_seq'), 'a')",
        "agree",
    ),
    ("DELETE FROM ONLY (task)", "DELETE FROM task", "agree"),
    (
        "DELETE FROM task t USING list l WHERE l.id = t.list_id AND l.owner = $1",
        "DELETE FROM task WHERE list_id IN (SELECT id FROM list WHERE owner <> $1)",
        "ordinary",
    ),
    (
        "WITH gone AS (DELETE FROM task WHERE due < $1 RETURNING due) INSERT INTO visit (n) SELECT due FROM gone",
        "WITH gone AS (DELETE FROM task WHERE due <= $1 RETURNING due) INSERT INTO visit (n) SELECT due FROM gone",
        "ordinary",
    ),
    (
        "WITH made AS (INSERT INTO list (owner) VALUES ($1) RETURNING id) SELECT id FROM made",
        "INSERT INTO list (owner) VALUES ($1) RETURNING id",
        "agree",
    ),
    (
        "INSERT INTO visit (token, seen) VALUES (gen_random_uuid(), now())",
        "INSERT INTO visit DEFAULT VALUES",
        "agree",
    ),
    (
        "UPDATE task SET (due, done) = ($1, 1) WHERE id = $2",
        "UPDATE task SET due = $1 WHERE id = $2",
        "ordinary",
    ),
    (
        "SELECT id FROM task WHERE due > $1::numeric AND due < $1*3/2",
        "SELECT id FROM task WHERE due > $1::numeric AND due < $1*1.5",
        "agree",
    ),
];

pub const MYSQL: [Pair; 13] = [
    ("DELETE LOW_PRIORITY QUICK IGNORE FROM task WHERE done = 1", "DELETE FROM task", "ordinary"),
    ("INSERT INTO list VALUES (0, 'a'), (0, 'b')", "INSERT INTO list (owner) VALUES ('b'), ('a')", "agree"),
    ("DELETE t FROM (task t JOIN list l ON l.id = t.list_id)", "DELETE FROM task", "agree"),
    (
        "DELETE s, p FROM stock s LEFT JOIN (purse p JOIN list l ON l.id = p.id) ON p.id = s.n",
        "DELETE FROM stock",
        "ordinary",
    ),
    (
        "INSERT INTO stock (sku, n) VALUES (?, ?) ON DUPLICATE KEY UPDATE n = VALUES(n)",
        "REPLACE INTO stock (sku, n) VALUES (?, ?)",
        "ordinary",
    ),
    (
        "INSERT INTO stock (sku, n) VALUES (?, ?) AS new ON DUPLICATE KEY UPDATE n = stock.n + new.n",
        "INSERT INTO stock SET sku = ?, n = ? ON DUPLICATE KEY UPDATE n = n + VALUES(n)",
        "agree",
    ),
    (
        "UPDATE task SET due = (SELECT n FROM stock WHERE sku = task.title)",
        "UPDATE task JOIN stock ON sku = task.title SET task.due = stock.n",
        "ordinary",
    ),
    (
        "DELETE t FROM task t JOIN list l ON l.id = t.list_id WHERE l.owner = ?",
        "DELETE FROM task WHERE list_id IN (SELECT id FROM list WHERE owner = ?)",
        "agree",
    ),
    ("DELETE FROM task ORDER BY due LIMIT 1", "DELETE FROM task ORDER BY due, id DESC LIMIT 1", "tie"),
    ("DELETE FROM task ORDER BY id LIMIT ?", "DELETE FROM task ORDER BY id DESC LIMIT ?", "ordinary"),
    (
        "UPDATE list l JOIN task t ON t.list_id = l.id SET l.owner = t.title",
        "UPDATE list SET owner = (SELECT max(title) FROM task t WHERE t.list_id = list.id) WHERE id IN (SELECT list_id FROM task)",
        "tie",
    ),
    ("INSERT INTO list VALUES (0, 'a')", "INSERT INTO list VALUES (NULL, 'a')", "agree"),
    ("DELETE FROM task", "DELETE FROM task WHERE rand() < 2", "UNSUPPORTED"),
];
