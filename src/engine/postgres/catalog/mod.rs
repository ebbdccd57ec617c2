//! What a database defines, read once before we change anything in it.

mod ddl;
mod listing;
mod shapes;
mod tables;

pub use ddl::{add_foreign_key, create_view};
pub use listing::{Ask, Constraint, Function, Id, Listing, Relation, Trigger};

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::script::Loss;
use crate::data::schema::{Storage, Table};
use crate::sql::dialect::Dialect;

/// What users and extensions make has at least this id.
pub const FIRST_OWN_ID: Id = 16384;

pub struct Definitions {
    pub listing: Listing,
    pub losses: Vec<Loss>,
    /// Whether some rule is checked only at the end of a transaction, unless asked for sooner.
    pub defers: bool,
    /// The tables and views, in the order of their creation.
    pub entries: Vec<Entry>,
    /// Everything by its bare name in lower case, and relations also by their names with their schemas.
    named: FxHashMap<String, Vec<Id>>,
    needs: FxHashMap<Id, Vec<Id>>,
    /// What comes with something else, and has no statement of its own.
    implied: FxHashSet<Id>,
}

pub struct Entry {
    pub id: Id,
    pub name: String,
    pub is_view: bool,
    table: OnceLock<Arc<Table>>,
}

impl Definitions {
    pub fn new(listing: Listing, losses: Vec<Loss>) -> Self {
        let mut needs = FxHashMap::<Id, Vec<Id>>::default();
        for link in &listing.dependencies {
            needs.entry(link.user).or_default().push(link.used);
            needs.entry(link.used).or_default().extend(link.is_part.then_some(link.user));
        }
        let implied: FxHashSet<Id> =
            listing.dependencies.iter().filter(|own| own.is_implied).map(|own| own.user).collect();
        let entry = |own: &Relation| Entry {
            id: own.id,
            name: listing.name_of(own),
            is_view: own.query.is_some(),
            table: OnceLock::new(),
        };
        let entries = listing.relations.iter().filter(|own| own.root == own.id).map(entry).collect_vec();
        let relations = listing.relations.iter().flat_map(|own| {
            [own.name.clone(), format!("{}.{}", own.schema, own.name)].map(|name| (name, own.id))
        });
        let types = listing.types.iter().filter(|own| own.id >= FIRST_OWN_ID).map(|own| (&own.name, own.id));
        let others = listing
            .functions
            .iter()
            .map(|own| (&own.name, own.id))
            .chain(listing.others.iter().map(|own| (&own.name, own.id)));
        let mut named = FxHashMap::<String, Vec<Id>>::default();
        for (name, id) in relations.chain(types.chain(others).map(|(name, id)| (name.clone(), id))) {
            named.entry(name.to_ascii_lowercase()).or_default().push(id);
        }
        let rules = listing.constraints.iter().filter(|own| own.kind != 'f').map(|own| &own.sql);
        let defers =
            rules.chain(listing.triggers.iter().map(|own| &own.sql)).any(|sql| sql.contains("DEFERRED"));
        Self { listing, losses, defers, entries, named, needs, implied }
    }

    pub fn named(&self, name: &str) -> &[Id] {
        self.named.get(&name.to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }

    /// The table or view that holds a relation's rows.
    pub fn entry_of(&self, id: Id) -> Option<&Entry> {
        let root = self.listing.relation(id)?.root;
        self.entries.binary_search_by_key(&root, |own| own.id).ok().map(|at| &self.entries[at])
    }

    /// The one of exactly this name if there is one, and else one that it could mean.
    pub fn entry(&self, name: &str) -> Option<&Entry> {
        let meant = self.named(name).iter().filter_map(|&id| self.entry_of(id));
        meant.min_by_key(|own| (own.name != name, !own.name.eq_ignore_ascii_case(name)))
    }

    /// Those of the user's own views, or of their tables.
    pub fn names(&self, of_views: bool) -> Vec<&str> {
        let own = self.entries.iter().filter(|own| own.is_view == of_views && !self.is_implied(own.id));
        own.map(|entry| entry.name.as_str()).collect()
    }

    pub fn relation(&self, name: &str) -> Option<&Relation> {
        self.listing.relation(self.entry(name)?.id)
    }

    pub fn loss(&self, name: &str) -> Option<&Loss> {
        self.losses.iter().find(|loss| loss.name.eq_ignore_ascii_case(name))
    }

    pub fn table(&self, entry: &Entry) -> Option<Arc<Table>> {
        let relation = self.listing.relation(entry.id).filter(|_| !entry.is_view)?;
        let described = || {
            let table = self.listing.table(relation);
            let loss = self.listing.family(relation).into_iter().find_map(|own| self.loss(&own.name));
            Arc::new(Table {
                storage: loss.map_or(table.storage.clone(), |loss| Storage::Closed(loss.reason.clone())),
                ..table
            })
        };
        Some(entry.table.get_or_init(described).clone())
    }

    /// The foreign keys of a table and of its partitions, each with its owner.
    pub fn foreign_keys<'d>(
        &'d self,
        table: &'d Relation,
    ) -> impl Iterator<Item = (&'d Relation, &'d Constraint)> {
        let keys = |owner: &'d Relation| {
            self.listing.constraints_of(owner.id).filter(|own| own.kind == 'f').map(move |key| (owner, key))
        };
        self.listing.family(table).into_iter().flat_map(keys)
    }

    /// The triggers of a table and of its partitions, each with its owner.
    pub fn triggers<'d>(&'d self, table: &'d Relation) -> impl Iterator<Item = (&'d Relation, &'d Trigger)> {
        let triggers = |owner: &'d Relation| {
            self.listing.triggers.iter().filter(|own| own.owner == owner.id).map(move |own| (owner, own))
        };
        self.listing.family(table).into_iter().flat_map(triggers)
    }

    /// The functions of which an aggregate is made.
    pub fn parts_of(&self, id: Id) -> impl Iterator<Item = Id> {
        self.needs.get(&id).into_iter().flatten().copied().filter(|&own| self.listing.function(own).is_some())
    }

    pub fn is_implied(&self, id: Id) -> bool {
        self.implied.contains(&id)
    }

    pub fn every_id(&self) -> Vec<Id> {
        let Listing { relations, types, functions, others, .. } = &self.listing;
        let ids = others
            .iter()
            .map(|own| own.id)
            .chain(types.iter().map(|own| own.id))
            .chain(functions.iter().map(|own| own.id));
        ids.chain(relations.iter().map(|own| own.id)).filter(|&id| id >= FIRST_OWN_ID).sorted().collect()
    }

    /// The statements that make some things and all that they need, each after what it needs.
    pub fn statements(&self, wanted: &[Id]) -> Vec<(Id, String)> {
        let (mut seen, mut made, mut pending) = (FxHashSet::default(), Vec::new(), wanted.to_vec());
        let mut next = 0;
        while let Some(&id) = pending.get(next) {
            let before = made.len();
            self.visit(id, &mut seen, &mut made);
            // The server does not know what a body names, and does not need it until the body runs.
            let bodies =
                made[before..].iter().filter_map(|(id, _)| self.listing.function(*id)?.body.as_deref());
            let names = bodies.flat_map(|body| Dialect::Postgres.scan(body)).filter(|token| token.is_name());
            pending.extend(names.flat_map(|name| self.named(&name.unquoted())));
            next += 1;
        }
        made
    }

    fn visit(&self, id: Id, seen: &mut FxHashSet<Id>, made: &mut Vec<(Id, String)>) {
        // A partition is made with its table, and an heir only when it is wanted.
        let id = self.listing.relation(id).map_or(id, |own| own.root);
        if id < FIRST_OWN_ID || !seen.insert(id) {
            return;
        }
        let family = self
            .listing
            .relation(id)
            .map_or(vec![id], |own| self.listing.family(own).iter().map(|own| own.id).collect());
        for &needed in family.iter().filter_map(|own| self.needs.get(own)).flatten() {
            stacker::maybe_grow(64 << 10, 1 << 20, || self.visit(needed, seen, made));
        }
        made.extend(self.statement(id).filter(|_| !self.is_implied(id)).map(|sql| (id, sql)));
    }

    fn statement(&self, id: Id) -> Option<String> {
        let listing = &self.listing;
        let relation =
            || listing.relation(id).map(|own| create_view(own).unwrap_or_else(|| listing.create_table(own)));
        let function = || Some(listing.function(id)?.sql.as_ref()?.trim_end().to_owned());
        let other = || listing.others.iter().find(|own| own.id == id).map(|own| listing.create_other(own));
        relation().or_else(function).or_else(|| listing.create_type(listing.type_of(id)?)).or_else(other)
    }

    /// For each view, function and table that may read the clock, the statements that define those parts anew.
    pub fn redefinitions(&self, reads_clock: impl Fn(&str) -> bool) -> BTreeMap<Id, Vec<String>> {
        let listing = &self.listing;
        let views = listing
            .relations
            .iter()
            .filter_map(|own| Some((own.id, create_view(own)?.replacen("CREATE", "CREATE OR REPLACE", 1))));
        let functions = listing.functions.iter().filter(|own| own.body.is_some());
        let functions = functions.filter_map(|own| Some((own.id, own.sql.clone()?)));
        // A write or a trigger may leave such a column to its default.
        let defaults = listing.columns.iter().filter(|own| own.generation.is_empty()).filter_map(|column| {
            let (table, default) = (listing.relation(column.owner)?, column.expression.as_ref()?);
            Some((
                table.id,
                format!(
                    "ALTER TABLE ONLY {} ALTER {} SET DEFAULT {default}",
                    table.written,
                    Dialect::Postgres.name(&column.name)
                ),
            ))
        });
        let reading = views.chain(defaults).chain(functions).filter(|(_, sql)| reads_clock(sql));
        reading.filter(|(id, _)| !self.is_implied(*id)).into_group_map().into_iter().collect()
    }
}
