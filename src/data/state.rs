//! What goes into a query and what comes out: the rows of a small database, and a result.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use smallvec::SmallVec;

use crate::data::value::Value;

/// One value for each active column of a scoped table.
pub type Row = Vec<Value>;

/// The rows of each table of a scope, in the scope's order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub tables: Vec<Vec<Row>>,
}

/// An active column of a scoped table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnId {
    pub table: usize,
    pub column: usize,
}

/// The place of one value in a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub table: usize,
    pub row: usize,
    pub column: usize,
}

/// A few cells, mostly.
pub type Cells = SmallVec<[Cell; 4]>;

impl ColumnId {
    pub fn in_row(self, row: usize) -> Cell {
        Cell { table: self.table, row, column: self.column }
    }
}

impl Cell {
    pub fn column_id(self) -> ColumnId {
        ColumnId { table: self.table, column: self.column }
    }
}

impl State {
    pub fn empty(tables: usize) -> Self {
        Self { tables: vec![Vec::new(); tables] }
    }

    pub fn row_count(&self) -> usize {
        self.tables.iter().map(Vec::len).sum()
    }

    pub fn values(&self, id: ColumnId) -> impl Iterator<Item = &Value> + Clone {
        self.tables[id.table].iter().map(move |row| &row[id.column])
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.tables.iter().enumerate().flat_map(|(table, rows)| {
            let cells_of = move |(row, values): (usize, &Row)| {
                (0..values.len()).map(move |column| Cell { table, row, column })
            };
            rows.iter().enumerate().flat_map(cells_of)
        })
    }
}

impl std::ops::Index<Cell> for State {
    type Output = Value;

    fn index(&self, cell: Cell) -> &Value {
        &self.tables[cell.table][cell.row][cell.column]
    }
}

impl std::ops::IndexMut<Cell> for State {
    fn index_mut(&mut self, cell: Cell) -> &mut Value {
        &mut self.tables[cell.table][cell.row][cell.column]
    }
}

/// The rows that a query returned, end to end in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Output {
    pub width: usize,
    pub values: Vec<Value>,
}

impl Output {
    /// A row without columns comes as one NULL.
    pub fn from_rows<'a>(columns: usize, rows: impl IntoIterator<Item = &'a [Value]>) -> Self {
        Self { width: columns.max(1), values: rows.into_iter().flatten().cloned().collect() }
    }

    pub fn len(&self) -> usize {
        self.values.len() / self.width.max(1)
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn row(&self, at: usize) -> &[Value] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, Value> {
        self.values.chunks(self.width.max(1))
    }

    pub fn to_rows(&self) -> Vec<Row> {
        self.rows().map(<[Value]>::to_vec).collect()
    }
}

/// The rows of one table, with the names of their columns.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TableRows {
    /// The table's name, as the schema spells it.
    pub name: String,
    /// The name of each value in a row.
    pub columns: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Value>>,
}

/// For rows that are read from a file. An `Output` of any others would have its values in the wrong places.
pub fn require_whole_rows<E: de::Error>(of: &str, columns: &[String], rows: &[Row]) -> Result<(), E> {
    // PostgreSQL can return rows without a column, and each is held as one NULL.
    let is_whole = |row: &Row| row.len() == columns.len() || (columns.is_empty() && row[..] == [Value::Null]);
    match rows.iter().position(|row| !is_whole(row)) {
        Some(at) => Err(E::custom(format!("row {} of {of} does not have one value for each column", at + 1))),
        None => Ok(()),
    }
}

impl<'de> Deserialize<'de> for TableRows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "a table with a name, columns and rows")]
        struct Unchecked {
            name: String,
            columns: Vec<String>,
            rows: Vec<Row>,
        }
        let Unchecked { name, columns, rows } = Unchecked::deserialize(deserializer)?;
        require_whole_rows(&name, &columns, &rows).map(|()| Self { name, columns, rows })
    }
}

impl TableRows {
    pub(crate) fn to_output(&self) -> Output {
        Output::from_rows(self.columns.len(), self.rows.iter().map(Vec::as_slice))
    }

    /// One column's value in each row, or `None` if there is no such column.
    pub fn column(&self, name: &str) -> Option<impl Iterator<Item = &Value>> {
        let at = self.columns.iter().position(|column| column.eq_ignore_ascii_case(name))?;
        Some(self.rows.iter().filter_map(move |row| row.get(at)))
    }
}

/// One state of a bank: a line of its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BankState {
    /// Its name within its database's states.
    pub id: String,
    /// What it was designed to have, or `random_uniform`, or `distilled`.
    pub profile: String,
    /// The seed of a random state.
    pub seed: Option<u64>,
    /// Why it does not have its profile, if it does not. Its rows are valid all the same.
    pub unmet: Option<String>,
    /// The tables that have rows.
    pub tables: Vec<TableRows>,
}
