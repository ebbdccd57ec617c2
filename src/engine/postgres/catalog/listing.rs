//! The server's catalog as plain lists, read in one flight.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::data::state::Output;
use crate::engine::failure::{Category, Failure};
use crate::engine::postgres::client::Step;
use crate::sql::dialect::Dialect;

pub type Id = u32;

/// Runs steps in one transaction, and gives the output of each.
pub type Ask<'a> = &'a mut dyn FnMut(&[Step<'_>]) -> Result<Vec<Output>, Failure>;

pub struct Listing {
    /// The schemas in which a bare name is looked for.
    pub path: Vec<String>,
    pub relations: Vec<Relation>,
    pub columns: Vec<Attribute>,
    pub types: Vec<Type>,
    pub constraints: Vec<Constraint>,
    pub indexes: Vec<UniqueIndex>,
    pub triggers: Vec<Trigger>,
    pub functions: Vec<Function>,
    pub others: Vec<Other>,
    pub numberings: Vec<Numbering>,
    pub dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
pub struct Relation {
    pub id: Id,
    pub schema: String,
    pub name: String,
    pub kind: char,
    pub written: String,
    /// The table of which it is a partition, or itself.
    pub root: Id,
    pub parents: Vec<Id>,
    pub partitioning: Option<String>,
    pub bound: Option<String>,
    pub bound_check: Option<String>,
    /// That of a view.
    pub query: Option<String>,
    pub has_insert_rule: bool,
    pub has_rule: bool,
    pub is_readable: bool,
}

#[derive(Deserialize)]
pub struct Attribute {
    pub owner: Id,
    pub number: i32,
    pub name: String,
    pub type_id: Id,
    pub modifier: i32,
    pub declared: String,
    pub is_required: bool,
    pub identity: String,
    pub generation: String,
    /// Its default, or what generates it.
    pub expression: Option<String>,
    pub collation: Option<String>,
}

#[derive(Deserialize)]
pub struct Type {
    pub id: Id,
    pub name: String,
    pub kind: char,
    pub modifier: i32,
    pub is_required: bool,
    pub expression: Option<String>,
    pub written: String,
    /// What holds the columns of a composite type.
    pub relation: Id,
    pub base: Option<String>,
    pub collation: Option<String>,
    /// The base of a domain, or the element of an array or a range.
    pub inner: Option<Id>,
    pub labels: Vec<String>,
}

#[derive(Deserialize)]
pub struct Constraint {
    /// A table or a domain.
    pub owner: Id,
    pub name: String,
    pub kind: char,
    pub sql: String,
    pub columns: Vec<i32>,
    pub parent: Id,
    pub targets: Vec<i32>,
    /// False if it is inherited.
    pub is_own: bool,
    pub expression: Option<String>,
}

#[derive(Deserialize)]
pub struct UniqueIndex {
    pub owner: Id,
    pub sql: String,
    /// If it covers all rows and only plain columns.
    pub columns: Option<Vec<i32>>,
}

#[derive(Deserialize)]
pub struct Trigger {
    pub owner: Id,
    pub name: String,
    pub sql: String,
    pub function: Id,
    pub is_on_insert: bool,
}

/// One of the schema's own or of an extension, or a built-in one whose result may depend on more than its arguments.
#[derive(Deserialize)]
pub struct Function {
    pub id: Id,
    pub name: String,
    pub is_aggregate: bool,
    pub is_volatile: bool,
    pub returns_text: bool,
    /// Unless it is written in C.
    pub body: Option<String>,
    /// Unless it comes with the server or with something else.
    pub sql: Option<String>,
}

/// A schema, an extension, a sequence, a collation, an operator, a cast, or a part of text search.
#[derive(Deserialize)]
pub struct Other {
    pub id: Id,
    pub name: String,
    pub sql: String,
}

/// A sequence that does not simply count up from 1.
#[derive(Deserialize)]
pub struct Numbering {
    pub id: Id,
    pub written: String,
    /// With `column`, the identity column that it belongs to.
    pub owner: Option<Id>,
    pub column: Option<i32>,
    pub start: i64,
    pub increment: i64,
    pub least: i64,
    pub most: i64,
    pub cycles: bool,
}

#[derive(Deserialize)]
pub struct Dependency {
    pub user: Id,
    pub used: Id,
    /// Whether the user is made by making what it uses.
    pub is_implied: bool,
    /// Whether the user is a part of it, as a default is of its table.
    pub is_part: bool,
}

fn parsed<T: DeserializeOwned>(output: Option<Output>) -> Result<Vec<T>, Failure> {
    let rows = output
        .iter()
        .flat_map(|output| &output.values)
        .map(|row| serde_json::from_str(row.as_str().unwrap_or_default()));
    rows.collect::<Result<_, _>>()
        .map_err(|cause| Failure::new(Category::Storage, format!("its catalog cannot be read: {cause}")))
}

impl Listing {
    pub fn read(ask: Ask<'_>) -> Result<Self, Failure> {
        // Definitions name every schema, unless public is the only one on the path.
        let opening = [
            "SELECT to_json(unnest(current_schemas(false)))",
            "SELECT set_config('search_path', CASE current_schemas(false) WHEN '{public}' THEN 'public' ELSE '' END, true)",
        ];
        let queries = Dialect::Postgres.statements(include_str!("queries.sql"));
        let queries = queries.map(|query| {
            Step::once(format!("SELECT pg_catalog.row_to_json(listed) FROM ({}) AS listed", query.text))
        });
        let mut outputs =
            ask(&opening.map(Step::once).into_iter().chain(queries).collect::<Vec<_>>())?.into_iter();
        Ok(Self {
            path: parsed(outputs.next())?,
            relations: parsed(outputs.nth(1))?,
            columns: parsed(outputs.next())?,
            types: parsed(outputs.next())?,
            constraints: parsed(outputs.next())?,
            indexes: parsed(outputs.next())?,
            triggers: parsed(outputs.next())?,
            functions: parsed(outputs.next())?,
            others: parsed(outputs.next())?,
            numberings: parsed(outputs.next())?,
            dependencies: parsed(outputs.next())?,
        })
    }

    pub fn relation(&self, id: Id) -> Option<&Relation> {
        self.relations.binary_search_by_key(&id, |own| own.id).ok().map(|at| &self.relations[at])
    }

    pub fn type_of(&self, id: Id) -> Option<&Type> {
        self.types.binary_search_by_key(&id, |own| own.id).ok().map(|at| &self.types[at])
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.functions.binary_search_by_key(&id, |own| own.id).ok().map(|at| &self.functions[at])
    }

    pub fn columns_of(&self, owner: Id) -> &[Attribute] {
        let rest = &self.columns[self.columns.partition_point(|own| own.owner < owner)..];
        &rest[..rest.partition_point(|own| own.owner == owner)]
    }

    pub fn column_name(&self, owner: Id, number: i32) -> Option<&str> {
        self.columns_of(owner).iter().find(|own| own.number == number).map(|own| own.name.as_str())
    }

    pub fn constraints_of(&self, owner: Id) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(move |own| own.owner == owner && own.is_own)
    }

    /// Those that inherit from a table or are its partitions, at any depth, each after its parent.
    pub fn descendants(&self, id: Id) -> Vec<&Relation> {
        let children = self.relations.iter().filter(|own| own.parents.contains(&id));
        children.flat_map(|child| [child].into_iter().chain(self.descendants(child.id))).collect()
    }

    /// A table and its partitions.
    pub fn family<'l>(&'l self, table: &'l Relation) -> Vec<&'l Relation> {
        let partitions = if table.partitioning.is_some() { self.descendants(table.id) } else { Vec::new() };
        [table].into_iter().chain(partitions).collect()
    }

    /// With its schema, if a query needs that.
    pub fn name_of(&self, relation: &Relation) -> String {
        let holds_the_name = |schema: &&String| {
            self.relations.iter().any(|own| own.name == relation.name && own.schema == **schema)
        };
        match self.path.iter().find(holds_the_name) {
            Some(schema) if *schema == relation.schema => relation.name.clone(),
            _ => format!("{}.{}", relation.schema, relation.name),
        }
    }
}
