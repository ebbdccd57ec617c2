//! Checks each changed query of a git repository against its version at a revision.

mod git;
mod pairing;
pub mod queries;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value as Json, json};

pub use queries::Query;

use crate::check::evidence::{QueryError, Status};
use crate::check::options::Options;
use crate::check::rules::Rules;
use crate::check::scripts;
use crate::jobs::dataset::{Databases, Origin};
use crate::jobs::folders::DEFAULT_OUTPUT;
use crate::jobs::suite::{Suite, SuiteCase, SuiteReport};
use crate::sql::dialect::Dialect;
use crate::support::error::{Error, Result};
use crate::support::text_file;
use git::Repository;
use pairing::Pairing;

/// The reference of an added query, which is a case only if it cannot be checked.
const NO_REFERENCE: &str = "SELECT NULL";

/// Each changed query of a git repository, to be checked against its version at a revision.
///
/// ```no_run
/// let review = isitright::Review::new("origin/main").schema("db/migrations").path("db/queries").run()?;
/// assert_eq!(review.failing, Vec::<String>::new());
/// # Ok::<(), isitright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Review {
    base: String,
    repository: PathBuf,
    pub(crate) schema: Vec<PathBuf>,
    pub(crate) paths: Vec<PathBuf>,
    /// The folder of the reports, whose fixtures are no queries.
    pub(crate) output: PathBuf,
    pub(crate) suite: Suite,
}

/// What a review found. Each list has the labels of queries, which are also the ids of their cases.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReviewReport {
    /// A case for each changed query, and for each added one that cannot be checked.
    pub suite: SuiteReport,
    /// Those with a counterexample that is not accepted, and the new texts that cannot be run.
    pub failing: Vec<String>,
    /// Those whose results are marked as meant to change.
    pub accepted: Vec<String>,
    /// Those that the revision lacks.
    pub added: Vec<String>,
    /// Those that only the revision has.
    pub removed: Vec<String>,
}

/// What a review knows of a case.
pub struct Change {
    pub query: Query,
    /// Whether it has gained a comment which says that its results are meant to change.
    pub is_marked: bool,
    /// Why the new text fails on its own.
    pub failure: Option<(Status, QueryError)>,
}

pub struct Reviewed {
    pub report: SuiteReport,
    /// In the order of the cases' lines.
    changes: Vec<Change>,
    pub added: Vec<Query>,
    pub removed: Vec<Query>,
}

impl Reviewed {
    pub fn cases(&self) -> impl Iterator<Item = (&SuiteCase, &Change)> {
        self.report
            .cases
            .iter()
            .sorted_by_key(|case| case.line)
            .map(|case| (case, &self.changes[case.line - 1]))
    }
}

impl Change {
    pub fn cannot_run(&self) -> bool {
        matches!(self.failure, Some((Status::QueryError, _)))
    }

    /// By the gate that a review has unless it is given another.
    pub fn fails(&self, case: &SuiteCase) -> bool {
        !self.is_accepted(case) && (self.cannot_run() || case.status == Status::CounterexampleFound)
    }

    pub fn is_accepted(&self, case: &SuiteCase) -> bool {
        let differs = matches!(case.status, Status::CounterexampleFound | Status::TieDependent);
        case.in_baseline == Some(true) || (self.is_marked && differs && !self.cannot_run())
    }
}

impl Review {
    /// A review of the whole repository around the current folder, against the revision `base`.
    pub fn new(base: impl Into<String>) -> Self {
        let (schema, paths, output) = (Vec::new(), Vec::new(), DEFAULT_OUTPUT.into());
        Self { base: base.into(), repository: ".".into(), schema, paths, output, suite: Suite::new("") }
    }

    /// Reviews the repository around another folder. All paths still start at the current one.
    pub fn repository(self, folder: impl AsRef<Path>) -> Self {
        Self { repository: folder.as_ref().to_owned(), ..self }
    }

    /// Adds a script or a folder of migrations to the schema. Of these, only the views are reviewed.
    pub fn schema(mut self, path: impl AsRef<Path>) -> Self {
        self.schema.push(path.as_ref().to_owned());
        self.suite.defaults.databases =
            Origin::of_scripts(&self.schema).map_or(Databases::None, Databases::One);
        self
    }

    /// Adds a file or a folder in which to look for queries, in place of the whole repository.
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Sets the rules that a witness must pass.
    pub fn rules(self, rules: Rules) -> Self {
        Self { suite: self.suite.rules(rules), ..self }
    }

    /// Sets the options of every check.
    pub fn options(self, options: Options) -> Self {
        Self { suite: self.suite.options(options), ..self }
    }

    /// Checks each changed query. It writes nothing.
    pub fn run(&self) -> Result<ReviewReport> {
        let reviewed = self.examine()?;
        let those = |test: fn(&Change, &SuiteCase) -> bool| {
            reviewed.cases().filter(|(case, own)| test(own, case)).map(|(_, own)| own.query.label()).collect()
        };
        let (failing, accepted) = (those(Change::fails), those(Change::is_accepted));
        let [added, removed] =
            [reviewed.added, reviewed.removed].map(|own| own.iter().map(Query::label).collect());
        Ok(ReviewReport { suite: reviewed.report, failing, accepted, added, removed })
    }

    pub(crate) fn examine(&self) -> Result<Reviewed> {
        if self.schema.is_empty() {
            return Err(Error::input("the review", "it needs a schema"));
        }
        // A schema that cannot be read stops the run even if no query has changed.
        self.suite.defaults.vet()?;
        let Pairing { changed, removed, added } =
            self.pairing(&Repository::at(&self.repository, &self.base)?)?;
        let changed = changed.into_iter().map(|[old, new]| (Some(old), new));
        let pairs = changed.chain(added.iter().map(|new| (None, new.clone())));
        let pairs = pairs.sorted_by_key(|(_, new)| (new.file.clone(), new.line)).collect_vec();

        // A failure of the old text would hide one of the new.
        let names_count = self.suite.defaults.options.column_names;
        let alone =
            |sql: &str| json!({"reference_sql": sql, "candidate_sql": sql, "options": {"max_states": 0}});
        let alone = self.check(pairs.iter().map(|(_, new)| alone(new.sql(names_count))).collect())?.cases;
        let failures = alone
            .into_iter()
            .sorted_by_key(|case| case.line)
            .map(|case| Some((case.status, case.report.error?)));

        let (mut lines, mut changes) = (Vec::new(), Vec::new());
        for ((old, query), failure) in pairs.into_iter().zip(failures) {
            if old.is_some() || failure.is_some() {
                let reference = old.as_ref().map_or(NO_REFERENCE, |old| old.sql(names_count));
                lines.push(
                    json!({"case_id": query.label(), "reference_sql": reference, "candidate_sql": query.sql(names_count)}),
                );
                let is_marked =
                    old.is_some_and(|old| query.acceptances.iter().any(|own| !old.acceptances.contains(own)));
                changes.push(Change { query, is_marked, failure });
            }
        }
        Ok(Reviewed { report: self.check(lines)?, changes, added, removed })
    }

    fn check(&self, lines: Vec<Json>) -> Result<SuiteReport> {
        let (report, faults) = self.suite.plan_of(lines)?.run(Vec::new(), &|_| ControlFlow::Continue(()))?;
        match report.bad_lines.first() {
            Some(bad) if faults > 0 => Err(Error::Internal(bad.message.clone())),
            Some(bad) => Err(Error::input("the review", &bad.message)),
            None => Ok(report),
        }
    }

    fn dialect(&self) -> Dialect {
        self.suite.defaults.options.engine.dialect()
    }

    fn pairing(&self, repository: &Repository) -> Result<Pairing> {
        let known = |path: &PathBuf| match repository.within(path) {
            Some(own) if path.exists() || !repository.old_files(&own)?.is_empty() => Ok(own),
            _ => Err(Error::input(path.display(), "the repository has no such path, now or at the base")),
        };
        let wanted: Vec<PathBuf> = self.paths.iter().map(known).try_collect()?;
        let schema = self.schema.iter().filter_map(|path| repository.within(path)).collect_vec();
        let output = repository.within(&self.output).filter(|own| *own != Path::new(""));
        let is_below = |file: &Path, paths: &[PathBuf]| paths.iter().any(|path| file.starts_with(path));
        let holds_queries = |file: &&PathBuf| {
            (file.extension().is_some_and(|own| own.eq_ignore_ascii_case("sql")) || wanted.contains(file))
                && !is_below(file, &schema)
                && !is_below(file, output.as_slice())
        };

        let (changes, mut files) = (repository.changes()?, Vec::new());
        for change in &changes {
            let [old, new] = [&change.old, &change.new].map(|own| own.as_ref().filter(holds_queries));
            if wanted.is_empty() || old.iter().chain(&new).any(|file| is_below(file, &wanted)) {
                let read =
                    |file: &PathBuf, text: Result<String>| Ok(queries::in_file(self.dialect(), file, &text?));
                files.push([
                    old.map_or(Ok(Vec::new()), |file| read(file, repository.old_text(file)))?,
                    new.map_or(Ok(Vec::new()), |file| {
                        read(file, text_file::read(&repository.root.join(file)))
                    })?,
                ]);
            }
        }
        if changes.iter().flat_map(|own| own.old.iter().chain(&own.new)).any(|file| is_below(file, &schema)) {
            files.push(self.views(repository, &schema)?);
        }
        Ok(Pairing::of(files))
    }

    /// Those of the schema at the base, and now. A new migration may define again the view of an old one.
    fn views(&self, repository: &Repository, schema: &[PathBuf]) -> Result<[Vec<Query>; 2]> {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for path in schema {
            let files = repository.old_files(path)?;
            let below = files.iter().filter_map(|file| Some(file.strip_prefix(path).ok()?.to_owned()));
            let ordered =
                scripts::in_order(below.collect()).into_iter().map(|file| path.join(file)).collect();
            for file in if files == std::slice::from_ref(path) { files } else { ordered } {
                old.push((file.clone(), repository.old_text(&file)?));
            }
            for file in scripts::listed(&repository.root.join(path))? {
                new.push((
                    file.strip_prefix(&repository.root).unwrap_or(&file).to_owned(),
                    text_file::read(&file)?,
                ));
            }
        }
        Ok([old, new].map(|scripts| queries::views_after(self.dialect(), &scripts)))
    }
}
